package tui

import "slices"

// A hint says what some keys do.
type hint struct{ keys, effect string }

var helpSections = []struct {
	title string
	hints []hint
}{
	{"Move", []hint{
		{"j k ↓ ↑", "down, up"},
		{"ctrl-d ctrl-u", "half a page"},
		{"ctrl-f ctrl-b", "a whole page"},
		{"g G", "top, bottom"},
		{"esc q", "back; q on the list quits"},
		{"i", "coverage: what was read and not"},
		{"v", "reveal values, then Secrets, then mask"},
	}},
	{"The list", []hint{
		{"enter d", "open the story"},
		{"y r", "open the object's YAML, the repair"},
		{"/", "filter"},
		{"n N", "next, previous unmarked finding"},
		{"s", "sort: worst, newest, name"},
		{"b", "group by rule, namespace, user"},
		{"z", "fold or unfold all groups"},
		{"J K", "scroll the preview"},
	}},
	{"Filters", []hint{
		{"db_host web", "every word, anywhere"},
		{"ns:shop", "also rule: user: kind: name:"},
		{"status:open", "also severity:"},
		{"mark:none", "or ack, false, fixed"},
		{"user:ann,bob", "either"},
		{"!ns:kube-", "all but these"},
	}},
	{"One finding", []hint{
		{"tab h l 1-7", "change tab"},
		{"J K", "next, previous finding"},
		{"/ n N", "search; next, previous match"},
		{"s", "diff side by side, or unified"},
		{"j k", "on the timeline: step through versions"},
	}},
	{"Triage", []hint{
		{"space A", "select one, all that are shown"},
		{"a f x", "acknowledge, false alarm, fixed"},
		{"m", "write a note"},
		{"U", "take the mark away"},
		{"u", "undo"},
	}},
	{"Take away", []hint{
		{"c", "copy the ID; on its tab, the repair"},
		{"C", "copy the repair, with its values"},
		{"e", "export the selection, or all shown"},
	}},
}

// helpLines lists the keys, in two columns if they fit.
func helpLines(triageFile string, width int) []line {
	const keysWidth, columnWidth = 15, 60
	var halves [2][]line
	for i, section := range helpSections {
		half := &halves[2*i/len(helpSections)]
		*half = append(*half, line{strong.of(section.title)})
		for _, h := range section.hints {
			*half = append(*half, append(line{gap(2), accent.of(h.keys)}.fit(2+keysWidth), plain.of(h.effect)))
		}
		*half = append(*half, nil)
	}
	lines := slices.Concat(halves[:]...)
	if width >= 2*columnWidth {
		lines = make([]line, max(len(halves[0]), len(halves[1])))
		for _, half := range halves {
			for i := range lines {
				var cell line
				if i < len(half) {
					cell = half[i]
				}
				lines[i] = append(lines[i], cell.fit(columnWidth)...)
			}
		}
	}
	return append(lines, line{muted.of("Marks are saved at once in "), plain.of(triageFile)})
}

// hints returns the keys that matter most where the user is, in that order.
func (m *model) hints() []hint {
	back := hint{"esc", "back"}
	switch {
	case m.list == nil:
		return []hint{{"q", "quit"}}
	case m.screen() == listScreen && len(m.list.selection()) > 0:
		return []hint{{"a", "ack"}, {"f", "false alarm"}, {"x", "fixed"}, {"m", "note"}, {"e", "export"}, {"esc", "deselect"}, {"U", "unmark"}}
	case m.screen() == listScreen:
		return []hint{
			{"enter", "open"}, {"/", "filter"}, {"a", "ack"}, {"s", "sort"}, {"b", "group"}, {"v", "values"}, {"q", "quit"},
			{"space", "select"}, {"f", "false alarm"}, {"x", "fixed"}, {"m", "note"}, {"u", "undo"}, {"i", "coverage"}, {"e", "export"},
		}
	case len(m.screens) == 1:
		return []hint{{"j k", "scroll"}, {"/", "search"}, {"q", "quit"}}
	case m.screen() != findingScreen:
		return []hint{back, {"j k", "scroll"}, {"/", "search"}}
	}
	hints := []hint{back, {"tab", "next tab"}}
	otherDiff := hint{"s", "side by side"}
	if m.sideBySide {
		otherDiff.effect = "unified"
	}
	switch m.tab {
	case timelineTab:
		hints = append(hints, hint{"j k", "version"}, hint{"ctrl-d", "scroll"}, otherDiff)
	case diffTab:
		hints = append(hints, otherDiff)
	case repairTab:
		hints = append(hints, hint{"c", "copy the repair"})
	default:
		hints = append(hints, hint{"c", "copy ID"})
	}
	return append(hints, hint{"v", "values"}, hint{"a", "ack"}, hint{"/", "search"}, hint{"J K", "next finding"},
		hint{"f", "false alarm"}, hint{"x", "fixed"}, hint{"m", "note"})
}

// hintLine shows as many hints as fit, and always the way to the rest.
func hintLine(hints []hint, width int) line {
	draw := func(h hint) line { return line{accent.of(" " + h.keys), muted.of(" " + h.effect + " ")} }
	help := draw(hint{"?", "help"})
	var l line
	for _, h := range hints {
		if l.width()+draw(h).width()+help.width() > width {
			break
		}
		l = append(l, draw(h)...)
	}
	return spread(l, help, width)
}
