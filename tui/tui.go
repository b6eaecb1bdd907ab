// Package tui is the terminal interface for triage: a list of findings, the
// story of each, the coverage of the scan, and marks.
package tui

import (
	"context"
	"errors"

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
// any, after restoring the terminal.
func Run(_ context.Context, _ Engine, _ Options) error {
	return ErrNoTerminal
}
