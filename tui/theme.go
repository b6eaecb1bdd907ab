package tui

import (
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A tone is what a piece of text means. A theme says how that looks.
type tone uint8

const (
	plain tone = iota
	strong
	muted
	border
	accent
	bad
	caution
	good
	badge // the program's name and the open tab
	match // what a search found
	tones
)

// Each severity has a shape too, so that it can be told without colour.
var severityMarks = map[finding.Severity]span{
	finding.Error:   {"●", bad},
	finding.Warning: {"▲", caution},
	finding.Info:    {"○", accent},
}

// A theme holds the escape sequences of each tone, for ordinary and for
// highlighted rows. They are worked out once because a frame has hundreds of spans.
type theme struct {
	ordinary, highlighted [tones]sequences
}

type sequences struct{ open, close string }

// basicTheme uses the terminal's own sixteen colours, so it suits any
// background, and is still legible when colour is stripped.
func basicTheme() *theme {
	s := lipgloss.NewStyle()
	return newTheme([tones]lipgloss.Style{
		plain: s, strong: s.Bold(true), muted: s.Faint(true), border: s.Faint(true),
		accent: s.Foreground(lipgloss.Cyan), bad: s.Foreground(lipgloss.Red),
		caution: s.Foreground(lipgloss.Yellow), good: s.Foreground(lipgloss.Green),
		badge: s.Reverse(true).Bold(true), match: s.Reverse(true),
	}, func(lipgloss.Style) lipgloss.Style { return s.Reverse(true) })
}

// tunedTheme is for a terminal that has many colours and a known background.
func tunedTheme(dark bool) *theme {
	pick := lipgloss.LightDark(dark)
	s := lipgloss.NewStyle()
	ink := func(light, dark string) lipgloss.Style {
		return s.Foreground(pick(lipgloss.Color(light), lipgloss.Color(dark)))
	}
	blue := ink("#005faf", "#5fafff")
	return newTheme([tones]lipgloss.Style{
		plain: s, strong: s.Bold(true), muted: ink("#626262", "#9e9e9e"), border: ink("#bcbcbc", "#4e4e4e"),
		accent: blue, bad: ink("#d70000", "#ff8787"), caution: ink("#875f00", "#ffd75f"), good: ink("#007a33", "#87d787"),
		badge: ink("#ffffff", "#121212").Background(blue.GetForeground()).Bold(true),
		match: ink("#121212", "#121212").Background(lipgloss.Color("#ffd75f")),
	}, func(style lipgloss.Style) lipgloss.Style {
		return style.Inherit(s.Background(pick(lipgloss.Color("#e4e4e4"), lipgloss.Color("#3a3a3a"))))
	})
}

func newTheme(styles [tones]lipgloss.Style, highlight func(lipgloss.Style) lipgloss.Style) *theme {
	around := func(style lipgloss.Style) (s sequences) {
		s.open, s.close, _ = strings.Cut(style.Render("x"), "x")
		return s
	}
	var t theme
	for i, style := range styles {
		t.ordinary[i], t.highlighted[i] = around(style), around(highlight(style))
	}
	return &t
}

// paint returns a line as the terminal gets it, exactly width cells wide.
func (t *theme) paint(l line, width int, highlighted bool) string {
	palette := &t.ordinary
	if highlighted {
		palette = &t.highlighted
	}
	var out strings.Builder
	for _, s := range l.fit(width) {
		if s.text != "" {
			out.WriteString(palette[s.tone].open)
			out.WriteString(s.text)
			out.WriteString(palette[s.tone].close)
		}
	}
	return out.String()
}
