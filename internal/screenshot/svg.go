package main

import (
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// In pixels.
const (
	cellWidth, cellHeight = 9, 19
	fontSize, baseline    = 15, 14
	margin                = 12
)

// A shape is a rectangle within a cell.
type shape struct{ x, y, width, height int }

// shapes holds the characters that must meet their neighbours, which no font promises.
var shapes = map[string][]shape{
	"─": {{0, 9, cellWidth, 1}},
	"│": {{4, 0, 1, cellHeight}},
	"┬": {{0, 9, cellWidth, 1}, {4, 9, 1, 10}},
	"▐": {{5, 0, 4, cellHeight}},
	"▁": {{0, 17, 8, 2}}, "▂": {{0, 14, 8, 5}}, "▃": {{0, 12, 8, 7}}, "▄": {{0, 10, 8, 9}},
	"▅": {{0, 7, 8, 12}}, "▆": {{0, 5, 8, 14}}, "▇": {{0, 2, 8, 17}},
}

func hex(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

// svg draws a screen. Each word is placed on the grid, so any monospace font will do.
func svg(rows [][]uv.Cell, foreground, background color.Color) string {
	var fills, words strings.Builder
	for y, row := range rows {
		top := margin + y*cellHeight
		for x := 0; x < len(row); {
			first, left := row[x], margin+x*cellWidth
			var text strings.Builder
			cells := 0
			for ; x < len(row) && (cells == 0 || joins(first, row[x])); x, cells = x+1, cells+1 {
				text.WriteString(row[x].Content)
			}
			ink := foreground
			if first.Style.Fg != nil {
				ink = first.Style.Fg
			}
			rectangle := func(s shape, fill color.Color) {
				fmt.Fprintf(&fills, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", left+s.x, top+s.y, s.width, s.height, hex(fill))
			}
			if first.Style.Bg != nil {
				rectangle(shape{0, 0, cells * cellWidth, cellHeight}, first.Style.Bg)
			}
			for _, s := range shapes[first.Content] {
				s.width += (cells - 1) * cellWidth
				rectangle(s, ink)
			}
			if first.Content != " " && shapes[first.Content] == nil {
				weight := ""
				if first.Style.Attrs&uv.AttrBold != 0 {
					weight = ` font-weight="bold"`
				}
				fmt.Fprintf(&words, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`+"\n",
					left, top+baseline, cells*cellWidth, hex(ink), weight, html.EscapeString(text.String()))
			}
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d" font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="%d">
<rect width="100%%" height="100%%" rx="8" fill="%s"/>
<g shape-rendering="crispEdges">
%s</g>
%s</svg>
`, len(rows[0])*cellWidth+2*margin, len(rows)*cellHeight+2*margin, fontSize, hex(background), &fills, &words)
}

// joins reports whether next continues the word, blank or horizontal line that first starts.
func joins(first, next uv.Cell) bool {
	inWord := func(c uv.Cell) bool { return c.Content != " " && shapes[c.Content] == nil }
	repeats := next.Content == first.Content && (first.Content == " " || first.Content == "─")
	return next.Width == 0 || first.Style.Equal(&next.Style) && (repeats || inWord(first) && inWord(next))
}
