package tui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// copied carries text for the clipboard, unless there is none to copy.
type copied struct {
	text   string
	notice line
}

// copyIDs copies the ID of each target, one a line.
func (m *model) copyIDs() tea.Cmd {
	targets, findings := m.targets(), m.list.Findings
	if len(targets) == 0 {
		return nil
	}
	return func() tea.Msg {
		ids := make([]string, len(targets))
		for n, i := range targets {
			ids[n] = findings[i].ID
		}
		what := ids[0]
		if len(ids) > 1 {
			what = number(len(ids)) + " IDs"
		}
		return copied{strings.Join(ids, "\n"), line{good.of("Copied " + what + ".")}}
	}
}

// copyRepair copies the real commands, whatever the screen masks: a repair has
// to carry the values that it restores.
func (m *model) copyRepair() tea.Cmd {
	r, ok := m.inView()
	if !ok || r.isGroup() {
		m.tell(muted, "Move to a finding to copy its repair.")
		return nil
	}
	f := &m.list.Findings[r]
	m.tell(muted, "Preparing the repair…")
	return func() tea.Msg {
		story, err := m.engine.Story(m.ctx, f, report.AllValues)
		var script strings.Builder
		if err == nil {
			err = export.Steps(&script, f, story.Repair)
		}
		switch {
		case err != nil:
			return copied{notice: line{bad.of("Not copied: " + err.Error())}}
		case len(story.Repair) == 0:
			return copied{notice: line{muted.of("There is nothing to repair.")}}
		}
		return copied{script.String(), line{good.of("Copied the repair of " + f.ID + ", with the values that it restores.")}}
	}
}

// askForExport writes the opened finding, else those selected, else all that are shown.
func (m *model) askForExport() {
	targets := m.targets()
	if m.screen() == listScreen && len(m.list.selection()) == 0 {
		targets = slices.Clone(m.list.shown)
	}
	if len(targets) == 0 {
		return
	}
	what := count(len(targets), "finding")
	l, findings := m.ledger, m.list.Findings
	const usual = "findings.jsonl"
	m.ask(prompt{label: "Export " + what + " to: ", advice: "JSON Lines; enter for " + usual, accepted: func(path string) tea.Cmd {
		path = cmp.Or(strings.TrimSpace(path), usual)
		return m.write(func() written {
			chosen := make([]finding.Finding, len(targets))
			for n, i := range targets {
				chosen[n] = findings[i]
			}
			l.file.Apply(chosen)
			if err := create(path, chosen); err != nil {
				return written{err: fmt.Errorf("not exported: %w", err)}
			}
			return written{notice: "Exported " + what + " to " + path + "."}
		})
	}}, "")
}

// create writes a new file. It replaces none, since the name could be that of evidence.
func create(path string, findings []finding.Finding) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := cmp.Or(export.JSONLines(file, findings), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
