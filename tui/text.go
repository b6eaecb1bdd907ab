package tui

import (
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A span is printable text in one tone. Only spans reach the screen, and
// [tone.of] makes them, so evidence cannot drive the terminal.
type span struct {
	text string
	tone tone
}

func (t tone) of(text string) span { return span{finding.Printable(text), t} }

func gap(width int) span { return span{text: strings.Repeat(" ", max(width, 0))} }

type line []span

func (l line) String() string {
	var out strings.Builder
	for _, s := range l {
		out.WriteString(s.text)
	}
	return out.String()
}

func (l line) width() int {
	width := 0
	for _, s := range l {
		width += ansi.StringWidth(s.text)
	}
	return width
}

// fit cuts or pads a line to exactly width cells.
func (l line) fit(width int) line {
	if width <= 0 {
		return nil
	}
	if spare := width - l.width(); spare >= 0 {
		return append(slices.Clip(l), gap(spare))
	}
	var fitted line
	room := width - 1
	for _, s := range l {
		text := ansi.Truncate(s.text, room, "")
		room -= ansi.StringWidth(text)
		if text != s.text {
			fitted = append(fitted, span{text + "…", s.tone})
			break
		}
		fitted = append(fitted, s)
	}
	return append(fitted, gap(room))
}

// spread puts two lines at either end of width cells. The left one gives way.
func spread(left, right line, width int) line {
	return append(left.fit(width-right.width()), right...)
}

// slice returns the part of a line between two byte offsets of its text.
func (l line) slice(from, to int) line {
	var part line
	for _, s := range l {
		if start, end := max(from, 0), min(to, len(s.text)); start < end {
			part = append(part, span{s.text[start:end], s.tone})
		}
		from, to = from-len(s.text), to-len(s.text)
	}
	return part
}

// wrap breaks a line into parts of first cells and then of rest, after a space
// where one is near. No byte is dropped, so a search can join the parts again.
func (l line) wrap(first, rest int) []line {
	text := l.String()
	if len(text) <= first {
		return []line{l}
	}
	var parts []line
	start, used, room := 0, 0, first
	afterSpace, usedAtSpace := 0, 0
	for at := 0; at < len(text); {
		cluster, width := ansi.FirstGraphemeCluster(text[at:], ansi.GraphemeWidth)
		if used > 0 && used+width > room {
			if usedAtSpace > room/2 {
				at = afterSpace
			}
			parts = append(parts, l.slice(start, at))
			start, used, usedAtSpace, room = at, 0, 0, rest
			continue
		}
		at, used = at+len(cluster), used+width
		if cluster == " " {
			afterSpace, usedAtSpace = at, used
		}
	}
	return append(parts, l.slice(start, len(text)))
}

var graphicRenditions = map[string]tone{"1": strong, "2": muted, "31": bad, "32": good, "33": caution, "36": accent}

// exported returns what a writer of package export prints, with its colours as tones.
func exported(width int, write func(io.Writer, export.Style) error) []line {
	var out strings.Builder
	if err := write(&out, export.Style{Width: width, Color: true}); err != nil {
		return []line{{bad.of(err.Error())}}
	}
	var lines []line
	for text := range strings.Lines(out.String()) {
		pieces := strings.Split(strings.TrimSuffix(text, "\n"), "\x1b[")
		l := line{plain.of(pieces[0])}
		for _, piece := range pieces[1:] {
			rendition, shown, _ := strings.Cut(piece, "m")
			l = append(l, graphicRenditions[rendition].of(shown))
		}
		lines = append(lines, l)
	}
	return lines
}

func number(n int) string { return humanize.Comma(int64(n)) }

// count returns "1 finding" or "1,200 findings".
func count(n int, noun string) string { return english.Plural(n, noun, "") }
