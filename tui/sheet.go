package tui

import (
	"io"
	"slices"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// A sheet holds all that a page is made from. The model asks for a new page
// whenever the sheet that it wants differs from the last.
type sheet struct {
	topic
	width      int
	sideBySide bool
	story      *report.Story // nil until it is fetched
	failure    string        // why it could not be
	mark       mark
	tally      tally // of a group
	triageFile string
}

// A topic is what a page is about. The scroll position lasts as long as it does.
type topic struct {
	screen   screen
	blank    bool // the list has no row
	row      row
	grouping int
	tab      tab
	step     int
}

func (s sheet) page(c *catalog) page {
	var lines []line
	focus, partial := 0, false
	switch {
	case s.screen == helpScreen:
		lines = helpLines(s.triageFile, s.width)
	case s.screen == coverageScreen:
		lines = coverageLines(c.Report, s.width)
	case s.blank:
	case s.row.isGroup():
		lines = s.groupLines(c)
	default:
		partial = s.story == nil && s.failure == ""
		lines, focus = s.findingLines(c)
	}
	p := layOut(lines, focus, s.width)
	p.partial = partial
	return p
}

// findingLines shows what the finding itself says until its story arrives.
func (s sheet) findingLines(c *catalog) (lines []line, focus int) {
	st := report.Story{Finding: c.Findings[s.row]}
	if s.story != nil {
		st = *s.story
	}
	st.Finding = s.mark.on(st.Finding)
	if s.story != nil || s.tab == storyTab || s.tab == affectedTab {
		lines, focus = s.tabLines(&st)
	}
	switch {
	case s.failure != "":
		lines = slices.Insert(lines, 0, line{bad.of("The story could not be read: " + s.failure)}, nil)
	case s.story == nil:
		lines = append(lines, nil, line{muted.of("Reading the evidence…")})
	}
	return lines, focus
}

func (s sheet) groupLines(c *catalog) []line {
	name := c.partitions[s.grouping].names[^s.row]
	lines := []line{{muted.of(groupings[s.grouping].name + " "), strong.of(name)}}
	if groupings[s.grouping].name == "rule" {
		lines = append(lines, line{plain.of(c.ruleSummary(name))})
	}
	return append(lines, nil,
		s.tally.bySeverity(),
		line{plain.of(count(s.tally.all, "finding") + ": " + number(s.tally.open) + " open, " + number(s.tally.marked) + " marked")},
		nil,
		line{muted.of("Enter folds this group, and z all of them.")},
		line{muted.of("Space selects its findings, and a, f or x marks them all.")},
	)
}

// coverageLines says what was read and what could not be seen. Package export
// cuts a long list short, so it is given one item at a time.
func coverageLines(r *report.Report, width int) []line {
	var lines []line
	add := func(part report.Coverage) {
		for _, l := range exported(width-2, func(w io.Writer, style export.Style) error { return export.Coverage(w, &part, style) }) {
			for i := range l {
				if l[i].tone == muted {
					l[i].tone = plain // an aside in a scan's output, but the matter here
				}
			}
			lines = append(lines, append(line{gap(2)}, l...))
		}
	}
	c := &r.Coverage
	result := strong.of(count(len(r.Findings), "finding"))
	if len(r.Findings) == 0 {
		result = strong.of("No findings")
	}
	lines = append(lines, line{result, plain.of(" in " + count(int(c.Objects), "object") + ".")})
	if c.Incomplete() {
		lines = append(lines, line{caution.of("The scan is incomplete, so a loss may have gone unseen.")})
	}

	if len(c.Notes) > 0 {
		lines = append(lines, nil, line{strong.of("What could not be seen")})
	}
	for _, incomplete := range []bool{true, false} {
		for _, note := range c.Notes {
			if note.Incomplete == incomplete {
				add(report.Coverage{Notes: []report.Note{note}})
			}
		}
	}
	lines = append(lines, nil, line{strong.of("What was read")})
	for input := range slices.Chunk(c.Inputs, 1) {
		add(report.Coverage{Inputs: input})
	}

	lines = append(lines, nil, line{strong.of("What was looked for")})
	found := map[string]int{}
	for i := range r.Findings {
		found[r.Findings[i].Rule]++
	}
	for _, rule := range r.Rules {
		lines = append(lines,
			line{gap(2), accent.of(rule.Name), muted.of("  " + count(found[rule.Name], "finding"))},
			line{gap(4), plain.of(rule.Summary)})
	}
	return lines
}
