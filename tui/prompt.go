package tui

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// A prompt is a line of text that the user is typing.
type prompt struct {
	label, advice string
	input         textinput.Model
	changed       func(text string)         // after each edit, and with "" if it is given up; may be nil
	accepted      func(text string) tea.Cmd // may be nil
}

func (m *model) ask(p prompt, text string) {
	p.input = textinput.New()
	p.input.SetVirtualCursor(false)
	p.input.Focus()
	p.input.SetValue(text)
	m.prompt = &p
}

func (m *model) askForFilter() {
	m.ask(prompt{label: "/", advice: "words, ns: rule: user: kind: status: mark:", changed: m.list.setQuery}, m.list.filter.query)
}

func (m *model) askForSearch() {
	m.ask(prompt{label: "/", advice: "search this page", changed: m.pager.setQuery, accepted: func(string) tea.Cmd {
		m.findNext(1)
		return nil
	}}, "")
}

func (m *model) answer(msg tea.KeyPressMsg) tea.Cmd {
	p := m.prompt
	switch key := msg.String(); {
	case key == "enter":
		if m.prompt = nil; p.accepted != nil {
			return p.accepted(p.input.Value())
		}
	case key == "esc":
		if m.prompt = nil; p.changed != nil {
			p.changed("")
		}
	case (key == "up" || key == "down") && p.accepted == nil:
		m.list.move(distance(key, 0)) // look through the matches while filtering
	default:
		return p.edit(msg)
	}
	return nil
}

func (p *prompt) edit(msg tea.Msg) (cmd tea.Cmd) {
	before := p.input.Value()
	p.input, cmd = p.input.Update(msg)
	if p.changed != nil && p.input.Value() != before {
		p.changed(p.input.Value())
	}
	return cmd
}

// line draws the prompt from spans, as all else is: a note comes from a file
// that others can write.
func (p *prompt) line(width int) line {
	text, at := []rune(p.input.Value()+" "), p.input.Position()
	label, before, cursor := accent.of(" "+p.label), plain.of(string(text[:at])), badge.of(string(text[at]))
	if over := (line{label, before, cursor}).width() - width + 1; over > 0 {
		before.text = ansi.TruncateLeft(before.text, over+1, "…")
	}
	l := line{label, before, cursor, plain.of(string(text[at+1:]))}
	if advice := (line{muted.of(p.advice + " ")}); l.width()+advice.width() < width {
		return spread(l, advice, width)
	}
	return l
}
