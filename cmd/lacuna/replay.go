package main

import (
	"bytes"
	"context"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

type replayOptions struct {
	evidenceOptions
	query  scanner.ChangeQuery
	output string
}

func replayCommand(s *streams) *cobra.Command {
	o := &replayOptions{output: "text"}
	c := &cobra.Command{
		Use:   "replay EVIDENCE...",
		Short: "Print every change in order, with keyed diffs",
		Long: `Print every change in order, with its time, user and a diff that matches list entries by key.
With --rule or --severity, print only the changes that caused such findings.`,
		Example: `  lacuna replay audit.log -n shop --since-time 2026-03-01T02:00:00Z | less
  lacuna replay snapshot.db audit.log --actor bob -o jsonl`,
		RunE: func(c *cobra.Command, paths []string) error { return o.run(c.Context(), paths) },
	}
	choiceFlag(c, &o.output, "output", "o", "the format of the changes", "text", "jsonl")
	filterFlags(c, &o.query.Filter)
	c.Flags().BoolVar(&o.query.Routine, "all", false, "include status updates, write conflicts, Events and Leases")
	o.registerValues(c, "the content of Secrets too")
	o.register(c, s)
	return c
}

func (o *replayOptions) run(ctx context.Context, paths []string) error {
	o.query.Values, o.query.Reveal = true, o.reveal(report.OrdinaryValues)
	style := styleOf(o.outTerminal)
	render := func(c *report.Change) ([]byte, error) {
		var text bytes.Buffer
		var err error
		if o.output == "jsonl" {
			err = export.ChangeJSON(&text, c)
		} else {
			err = export.Change(&text, c, style, true)
		}
		return text.Bytes(), err
	}
	return o.with(ctx, paths, func(s session) (*report.Coverage, error) {
		s.quiet()
		return nil, s.Replay(ctx, o.query, o.out, render)
	})
}
