package tui

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/triage"
)

// A mark is the triage of one finding.
type mark struct {
	verdict triage.Verdict
	note    string
}

// on returns a copy of a finding that carries the mark.
func (m mark) on(f finding.Finding) finding.Finding {
	f.Triage, f.TriageNote = string(m.verdict), m.note
	return f
}

// A ledger is the triage file and what can be undone in it. Only commands use
// it, one at a time.
type ledger struct {
	file  *triage.File
	edits []triage.Edit
}

func (l *ledger) marks(findings []finding.Finding) []mark {
	marks := make([]mark, len(findings))
	for i := range findings {
		marks[i].verdict, marks[i].note = l.file.Lookup(&findings[i])
	}
	return marks
}

// written is the result of a write to the disk.
type written struct {
	marks  []mark // nil if they did not change
	notice string
	err    error
}

// write runs a command once those before it are done.
func (m *model) write(cmd func() written) tea.Cmd {
	if m.writes = append(m.writes, func() tea.Msg { return cmd() }); len(m.writes) > 1 {
		return nil
	}
	return m.writes[0]
}

func (m *model) finishWrite(msg written) tea.Cmd {
	m.writes = m.writes[1:]
	if msg.marks != nil {
		m.list.setMarks(msg.marks)
	}
	if m.tell(good, msg.notice); msg.err != nil {
		m.tell(bad, msg.err.Error())
		m.quitting = false // the user has to see this
	}
	switch {
	case len(m.writes) > 0:
		return m.writes[0]
	case m.quitting:
		return tea.Quit
	}
	return nil
}

// quit waits for what is being saved, unless the user insists.
func (m *model) quit() tea.Cmd {
	if len(m.writes) == 0 || m.quitting {
		return tea.Quit
	}
	m.quitting = true
	m.tell(muted, "Saving…")
	return nil
}

// targets returns the findings that a key acts on: the opened one, else those
// selected, else what is under the cursor.
func (m *model) targets() []int32 {
	if m.screen() == findingScreen {
		return []int32{int32(m.opened)}
	}
	if selected := m.list.selection(); len(selected) > 0 {
		return selected
	}
	return m.list.underCursor()
}

// decide saves a new mark for each target, given its old one.
func (m *model) decide(targets []int32, notice string, change func(old mark) mark) tea.Cmd {
	if len(targets) == 0 {
		return nil
	}
	for _, i := range targets {
		m.list.picked[i] = false
	}
	l, findings := m.ledger, m.list.Findings
	return m.write(func() written {
		decisions := make([]triage.Decision, len(targets))
		for n, i := range targets {
			var old mark
			old.verdict, old.note = l.file.Lookup(&findings[i])
			next := change(old)
			decisions[n] = triage.Decision{Finding: &findings[i], Verdict: next.verdict, Note: next.note}
		}
		edit, err := l.file.Set(decisions)
		if err != nil {
			return written{err: notSaved(err)}
		}
		l.edits = append(l.edits, edit)
		return written{marks: l.marks(findings), notice: notice}
	})
}

func notSaved(err error) error { return errors.New("NOT SAVED: " + err.Error()) }

func (m *model) mark(verdict triage.Verdict) tea.Cmd {
	targets := m.targets()
	what := count(len(targets), "finding")
	notice := "Marked " + what + " as " + strings.ReplaceAll(string(verdict), "-", " ") + ". u undoes it; m adds a note."
	switch {
	case verdict == triage.Unmarked:
		notice = "Unmarked " + what + ". u undoes it."
	case verdict == triage.Fixed && slices.ContainsFunc(targets, func(i int32) bool { return m.list.digests[i].open }):
		notice = "Marked " + what + " as fixed. --fail-on waits for evidence of the fix."
	}
	return m.decide(targets, notice, func(old mark) mark { return mark{verdict, old.note} })
}

// askForNote takes a note, which acknowledges a finding that has no mark yet.
func (m *model) askForNote() {
	targets := m.targets()
	if len(targets) == 0 {
		return
	}
	what := count(len(targets), "finding")
	shared := m.list.marks[targets[0]].note
	if slices.ContainsFunc(targets, func(i int32) bool { return m.list.marks[i].note != shared }) {
		shared = ""
	}
	m.ask(prompt{label: "Note on " + what + ": ", advice: "enter saves, esc cancels", accepted: func(note string) tea.Cmd {
		return m.decide(targets, "Saved the note on "+what+". u undoes it.", func(old mark) mark {
			return mark{cmp.Or(old.verdict, triage.Acknowledged), strings.TrimSpace(note)}
		})
	}}, shared)
}

func (m *model) undo() tea.Cmd {
	l, findings := m.ledger, m.list.Findings
	return m.write(func() written {
		last := len(l.edits) - 1
		if last < 0 {
			return written{notice: "There is nothing to undo."}
		}
		if err := l.file.Undo(l.edits[last]); err != nil {
			return written{err: notSaved(err)}
		}
		l.edits = l.edits[:last]
		return written{marks: l.marks(findings), notice: "Undone."}
	})
}
