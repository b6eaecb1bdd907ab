package main

import (
	"context"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/triage"
	"github.com/lacuna-k8s/lacuna/tui"
)

// tuiOptions is also the engine behind the interface.
type tuiOptions struct {
	evidenceOptions
	filter scanner.Filter
	triage string
	paths  []string
	// It stays open until the process ends, since a story may still be on its way when the user quits.
	scanner atomic.Pointer[scanner.Scanner]
}

func tuiCommand(s *streams) *cobra.Command {
	o := new(tuiOptions)
	c := &cobra.Command{
		Use:     "tui EVIDENCE...",
		Short:   "Triage findings in the terminal",
		Example: "  lacuna tui snapshot.db audit.log\n  lacuna tui --cluster prod --triage team/prod.triage /backups/prod",
		RunE:    func(c *cobra.Command, paths []string) error { return o.run(c.Context(), paths) },
	}
	c.Flags().StringVar(&o.triage, "triage", "", "keep marks in this `file` (default in the user's state folder)")
	filterFlags(c, &o.filter)
	o.registerValues(c, "values from the start, and not only after the key that reveals them")
	o.register(c, s)
	return c
}

func (o *tuiOptions) run(ctx context.Context, paths []string) (err error) {
	if _, err := o.prepare(paths); err != nil {
		return err
	}
	if o.paths = paths; o.triage == "" {
		if o.triage, err = triage.DefaultPath(o.cluster); err != nil {
			return err
		}
	}
	marks, err := triage.Open(o.triage)
	if err != nil {
		return err
	}
	return tui.Run(ctx, o, tui.Options{Triage: marks, Reveal: o.reveal(report.NoValues)})
}

func (o *tuiOptions) Scan(ctx context.Context, progress func(report.Progress)) (*report.Report, error) {
	s, err := o.open(ctx, o.paths, progress)
	if err != nil {
		return nil, err
	}
	o.scanner.Store(s)
	return s.Scan(ctx, o.filter, o.reveal(report.NoValues))
}

func (o *tuiOptions) Story(ctx context.Context, f *finding.Finding, reveal report.Reveal) (*report.Story, error) {
	return o.scanner.Load().Story(ctx, f, reveal)
}
