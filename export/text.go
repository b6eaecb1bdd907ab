package export

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// Style describes the terminal that text is for.
type Style struct {
	Width int // in columns; 0 means 100
	Color bool
}

const (
	defaultWidth = 100
	// leastRoom is the width that text keeps however narrow the terminal is.
	leastRoom = 20
	gutter    = "  "
	ellipsis  = "…"
)

// An ink is the parameter of a terminal's "select graphic rendition" sequence.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	faint  ink = "2"
	red    ink = "31"
	green  ink = "32"
	yellow ink = "33"
	cyan   ink = "36"
)

var severityInks = map[finding.Severity]ink{finding.Error: red, finding.Warning: yellow, finding.Info: cyan}

// A cell is text as the evidence had it, and the ink to show it in.
type cell struct {
	ink  ink
	text string
}

// A screen collects text for a terminal. Everything passes through put or
// finding.Printable, so evidence cannot move the cursor or forge a line.
type screen struct {
	style Style
	buf   bytes.Buffer
}

func (s *screen) flush(w io.Writer) error {
	_, err := s.buf.WriteTo(w)
	return err
}

// room returns the columns that are left after used ones.
func (s *screen) room(used int) int {
	return max(cmp.Or(s.style.Width, defaultWidth)-used, leastRoom)
}

func (s *screen) put(c cell) {
	text := finding.Printable(c.text)
	if s.style.Color && c.ink != plain {
		text = "\x1b[" + string(c.ink) + "m" + text + "\x1b[m"
	}
	s.buf.WriteString(text)
}

func (s *screen) newline() { s.buf.WriteByte('\n') }

// line writes the cells that are not empty, whole, on one line.
func (s *screen) line(indent string, cells ...cell) {
	for _, c := range cells {
		if c.text != "" {
			s.buf.WriteString(indent)
			s.put(c)
			indent = gutter
		}
	}
	s.newline()
}

// clipped writes as much of c as fits on one line.
func (s *screen) clipped(indent string, c cell) {
	s.line(indent, cell{c.ink, clip(c.text, s.room(len(indent)))})
}

// paragraph writes c folded to the width, with lead before its first line and
// the other lines indented to match. It writes nothing if c is empty.
func (s *screen) paragraph(lead string, c cell) {
	for _, text := range fold(c.text, s.room(len(lead))) {
		s.line(lead, cell{c.ink, text})
		lead = strings.Repeat(" ", len(lead))
	}
}

// columns holds the width of each column of a table but the last, which is ragged.
type columns []int

// widestColumn keeps one huge cell from padding every other row.
const widestColumn = 64

func measure(rows [][]cell) columns {
	widths := make(columns, len(rows[0])-1)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], min(widthOf(row[i].text), widestColumn))
		}
	}
	return widths
}

// total returns the column where the last cell of a row starts.
func (c columns) total() int {
	total := 0
	for _, width := range c {
		total += width + len(gutter)
	}
	return total
}

// row writes one row of a table, whole.
func (s *screen) row(widths columns, cells []cell) {
	owed := 0
	for i, c := range cells {
		if c.text != "" {
			s.buf.WriteString(strings.Repeat(" ", owed))
			s.put(c)
			owed = 0
		}
		if i < len(widths) {
			owed += max(widths[i]-widthOf(c.text), 0) + len(gutter)
		}
	}
	s.newline()
}

func headings(names ...string) []cell {
	cells := make([]cell, len(names))
	for i, name := range names {
		cells[i] = cell{bold, name}
	}
	return cells
}

func widthOf(text string) int { return ansi.StringWidth(finding.Printable(text)) }

func clip(text string, width int) string {
	return ansi.Truncate(finding.Printable(text), width, ellipsis)
}

// fold breaks text into lines at spaces. The library's word wrap also breaks at
// hyphens, which would split most Kubernetes names and every flag.
func fold(text string, width int) []string {
	var lines []string
	used := width
	for word := range strings.FieldsSeq(finding.Printable(text)) {
		size := ansi.StringWidth(word)
		switch {
		case used+1+size <= width:
			lines[len(lines)-1] += " " + word
			used += 1 + size
		case size <= width || strings.Contains(word, "/"): // a file's name stays whole, so that it can be copied
			lines, used = append(lines, word), size
		default:
			lines = append(lines, strings.Split(ansi.Hardwrap(word, width, false), "\n")...)
			used = ansi.StringWidth(lines[len(lines)-1])
		}
	}
	return lines
}
