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
	lines := exported(width, func(w io.Writer, style export.Style) error { return export.Change(w, c, style, false) })
	lines = append(lines, nil)
	if len(c.Edits) == 0 {
		return append(lines, remark("The evidence shows no difference from the version before.")...)
	}
	distance := func(e report.Edit) int {
		if strings.HasPrefix(e.Path, path) || strings.HasPrefix(path, e.Path) {
			return 0
		}
		return 1
	}
	edits := slices.SortedStableFunc(slices.Values(c.Edits), func(a, b report.Edit) int { return distance(a) - distance(b) })
	return append(lines, diffLines(edits, sideBySide, width)...)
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
