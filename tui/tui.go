// Package tui is the terminal interface for triage: a list of findings, the
// story of each, the coverage of the scan, and marks.
//
// The model's goroutine only moves cursors, filters an index and draws what is
// on screen. Scanning, indexing, fetching a story, laying out a page and saving
// are commands, whose results come back as messages.
package tui

import (
	"cmp"
	"context"
	"errors"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"
	"golang.org/x/sync/semaphore"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/triage"
)

// An Engine finds things out. Its methods are never called on the interface's
// goroutine, and never two at once.
type Engine interface {
	// Scan may call progress from any goroutine.
	Scan(ctx context.Context, progress func(report.Progress)) (*report.Report, error)
	Story(ctx context.Context, f *finding.Finding, reveal report.Reveal) (*report.Story, error)
}

// Options configure Run.
type Options struct {
	// Triage holds the marks. It is required; Run applies it to the findings.
	Triage *triage.File
	// Reveal is the level to start at.
	Reveal report.Reveal
}

// ErrNoTerminal is returned, before anything is read, when there is no screen to draw on.
var ErrNoTerminal = errors.New(`tui needs a terminal; use "lacuna scan" in scripts and pipes`)

// Run shows the interface until the user quits. It returns the scan's error, if
// any, after restoring the terminal. It cancels a call of the engine that is
// still under way, but does not wait for it.
func Run(ctx context.Context, engine Engine, opts Options) error {
	if !term.IsTerminal(os.Stdout.Fd()) || os.Getenv("TERM") == "dumb" {
		return ErrNoTerminal
	}
	options := []tea.ProgramOption{tea.WithContext(ctx)}
	if os.Getenv("NO_COLOR") != "" { // the library heeds only "1" and "true"
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	work, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(work, serial{engine, semaphore.NewWeighted(1)}, opts)
	_, err := tea.NewProgram(m, options...).Run()
	return cmp.Or(m.scanErr, ctx.Err(), err)
}

// serial makes the calls of an engine take turns.
type serial struct {
	engine Engine
	turn   *semaphore.Weighted
}

func (s serial) Scan(ctx context.Context, progress func(report.Progress)) (*report.Report, error) {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.turn.Release(1)
	return s.engine.Scan(ctx, progress)
}

func (s serial) Story(ctx context.Context, f *finding.Finding, reveal report.Reveal) (*report.Story, error) {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.turn.Release(1)
	return s.engine.Story(ctx, f, reveal)
}
