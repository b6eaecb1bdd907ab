package tui

import (
	"io"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

var opSigns = map[report.Op]span{report.Removed: {"-", bad}, report.Added: {"+", good}, report.Changed: {"~", caution}}

// changeLines says who made a change, and shows its edits: first those at or around path.
func changeLines(c *report.Change, path string, sideBySide bool, width int) []line {
	brief := *c
	brief.Namespace, brief.Findings = "", nil // the title and the timeline give these
	lines := exported(width, func(w io.Writer, style export.Style) error { return export.Change(w, &brief, style, false) })
	lines = append(lines, nil)
	if len(c.Edits) == 0 {
		return append(lines, remark(whyNoEdits(c))...)
	}
	distance := func(e report.Edit) int {
		if touches(e, path) {
			return 0
		}
		return 1
	}
	edits := slices.SortedStableFunc(slices.Values(c.Edits), func(a, b report.Edit) int { return distance(a) - distance(b) })
	return append(lines, diffLines(edits, sideBySide, width)...)
}

func touches(e report.Edit, path string) bool {
	return strings.HasPrefix(e.Path, path) || strings.HasPrefix(path, e.Path)
}

func whyNoEdits(c *report.Change) string {
	switch {
	case c.Outcome == "deleted":
		return "This deleted the object."
	case c.Outcome == "unknown":
		return "The evidence does not show what this write stored."
	case c.Outcome != "stored":
		return "This write changed nothing."
	case c.Verb == "create":
		return "This created the object, so there is no version to compare it with."
	case c.Gap:
		return "The version before this one is not in the evidence."
	}
	return "The evidence shows no difference from the version before."
}

// triggerLines shows the write behind a finding. What was never stored is in no
// diff of versions, so if the write leaves the path alone, the loss comes first.
func triggerLines(st *report.Story, sideBySide bool, width int) []line {
	var lines []line
	if len(st.Lost) > 0 && (st.Trigger == nil || !slices.ContainsFunc(st.Trigger.Edits, func(e report.Edit) bool { return touches(e, st.Finding.Path) })) {
		lines = append([]line{{strong.of("At the finding's path")}}, diffLines(st.Lost, sideBySide, width)...)
	}
	if st.Trigger == nil {
		return append(lines, remark("The evidence does not hold the write that did it.")...)
	}
	return append(lines, changeLines(st.Trigger, st.Finding.Path, sideBySide, width)...)
}

func diffLines(edits []report.Edit, sideBySide bool, width int) []line {
	var lines []line
	half := (width - 3) / 2
	pair := func(left, right line) line { return slices.Concat(left.fit(half), line{border.of(" │ ")}, right) }
	if sideBySide {
		lines = append(lines, pair(line{strong.of("before")}, line{strong.of("after")}))
	}
	for _, e := range edits {
		sides := map[report.Op][]line{}
		for _, l := range export.EditLines(e) {
			text := line{opSigns[l.Op].tone.of(l.Text)}
			switch {
			case l.Op == "":
				lines = append(lines, line{accent.of(l.Text)})
			case sideBySide:
				for i, part := range text.wrap(half, half-2) {
					sides[l.Op] = append(sides[l.Op], append(line{gap(2 * min(i, 1))}, part...))
				}
			default:
				lines = append(lines, text)
			}
		}
		before, after := sides[report.Removed], sides[report.Added]
		rows := max(len(before), len(after))
		before, after = append(before, make([]line, rows-len(before))...), append(after, make([]line, rows-len(after))...)
		for i := range rows {
			lines = append(lines, pair(before[i], after[i]))
		}
		lines = append(lines, nil)
	}
	return lines
}
