package tui

import "regexp"

// A page is text laid out for one width.
type page struct {
	rows []pageRow
	// focus is the row that the page is about, or 0.
	focus int
	// partial says that the page stands in for one whose story is on its way.
	partial bool
}

// A pageRow is a line, or as much of one as fits.
type pageRow struct {
	line
	indent int // of a row that continues the one above; else 0
}

// lead matches what comes before a line's text: indentation, a diff's sign or a step's number.
var lead = regexp.MustCompile(`^[ +-]*(\d+\. )?`)

// layOut wraps lines to a width, hanging each line's rest under its start.
func layOut(lines []line, focus, width int) page {
	p := page{rows: make([]pageRow, 0, len(lines))}
	for i, l := range lines {
		if i == focus {
			p.focus = len(p.rows)
		}
		hang := clamp(len(lead.FindString(l.String())), 2, max(width/2, 2))
		indent := 0
		for _, part := range l.wrap(width, width-hang) {
			p.rows, indent = append(p.rows, pageRow{part, indent}), hang
		}
	}
	return p
}

// A pager scrolls and searches a page.
type pager struct {
	page
	top     int
	pattern *regexp.Regexp // what was searched for; nil if nothing
	found   int            // the row of the last match
}

func (p *pager) scroll(rows, height int) { p.top = clamp(p.top+rows, 0, len(p.rows)-height) }

// show brings a row a third of the way down, where what leads up to it is seen too.
func (p *pager) show(row, height int) { p.scroll(row-height/3-p.top, height) }

func (p *pager) setQuery(query string) {
	p.pattern, p.found = nil, -1
	if query != "" {
		p.pattern = regexp.MustCompile("(?i)" + regexp.QuoteMeta(query))
	}
}

// next shows the next match in a direction, round the end if need be, and
// reports whether there is any.
func (p *pager) next(direction, height int) bool {
	from := p.found
	if from < p.top || from >= p.top+height {
		from = p.top - max(direction, 0)
	}
	for step := range len(p.rows) {
		row := (from + direction*(step+1) + len(p.rows)) % len(p.rows)
		if len(p.matches(row)) > 0 {
			p.found = row
			p.show(row, height)
			return true
		}
	}
	return false
}

// matches returns the byte ranges of the matches that start in a row. The last
// may run on into the row that continues it.
func (p *pager) matches(row int) [][]int {
	if p.pattern == nil {
		return nil
	}
	own := p.rows[row].String()
	text := own
	if row+1 < len(p.rows) && p.rows[row+1].indent > 0 {
		text += p.rows[row+1].String()
	}
	ranges := p.pattern.FindAllStringIndex(text, -1)
	for len(ranges) > 0 && ranges[len(ranges)-1][0] >= len(own) {
		ranges = ranges[:len(ranges)-1]
	}
	return ranges
}

// view draws the rows that are in view, with a margin and a scroll bar.
func (p *pager) view(t *theme, width, height int) []string {
	top := clamp(p.top, 0, len(p.rows)-height)
	thumbFrom, thumbTo := 0, 0
	if len(p.rows) > height {
		size := max(height*height/len(p.rows), 1)
		thumbFrom = top * (height - size) / (len(p.rows) - height)
		thumbTo = thumbFrom + size
	}
	var lines []string
	for row := top; row < min(top+height, len(p.rows)); row++ {
		r := p.rows[row]
		text, at := line{gap(1 + r.indent)}, 0
		for _, m := range p.matches(row) {
			text = append(append(text, r.slice(at, m[0])...), span{r.slice(m[0], m[1]).String(), match})
			at = m[1]
		}
		text = append(text, r.slice(at, len(r.String()))...)
		thumb := gap(1)
		if row-top >= thumbFrom && row-top < thumbTo {
			thumb = border.of("▐")
		}
		lines = append(lines, t.paint(text, width-1, row == p.focus && row > 0)+t.paint(line{thumb}, 1, false))
	}
	return lines
}

// pagerMargins is the width that view adds to a page.
const pagerMargins = 3
