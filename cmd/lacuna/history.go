package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

type historyOptions struct {
	evidenceOptions
	query  scanner.ChangeQuery
	diff   bool
	output string
}

func historyCommand(s *streams) *cobra.Command {
	o := &historyOptions{output: "text"}
	c := &cobra.Command{
		Use:     "history TYPE/NAME EVIDENCE...",
		Short:   "List one object's versions",
		Long:    "List one object's versions, through deletion and re-creation, with the gaps marked.",
		Example: "  lacuna history deploy/checkout -n shop --diff snapshot.db audit.log",
		Args:    firstThenEvidence("TYPE/NAME"),
		RunE:    func(c *cobra.Command, args []string) error { return o.run(c.Context(), args[0], args[1:]) },
	}
	namespaceFlag(c, &o.query.Filter)
	c.Flags().BoolVar(&o.diff, "diff", false, "show what each version changed")
	c.Flags().BoolVar(&o.query.Routine, "all", false, "include status updates and write conflicts")
	choiceFlag(c, &o.output, "output", "o", "the format of the versions", "text", "jsonl")
	o.registerValues(c, "the content of Secrets too, with --diff")
	o.register(c, s)
	return c
}

func (o *historyOptions) run(ctx context.Context, object string, paths []string) error {
	kind, name, _ := strings.Cut(object, "/")
	if kind == "" || name == "" {
		return fmt.Errorf("%q is not TYPE/NAME, such as deploy/checkout, which comes before the evidence", object)
	}
	if err := needs(o.flags, o.diff, "--diff", "show-values"); err != nil {
		return err
	}
	o.query.Kinds, o.query.Name, o.query.Values, o.query.Reveal = []string{kind}, name, o.diff, o.reveal(report.OrdinaryValues)
	return o.with(ctx, paths, func(s session) (*report.Coverage, error) {
		histories, err := s.History(ctx, o.query)
		if err != nil {
			return nil, err
		}
		if len(histories) == 0 {
			return nil, notFound("the evidence has no " + object + inNamespace(o.query.Namespace))
		}
		s.quiet()
		for i, changes := range histories {
			if i > 0 && o.output == "text" {
				fmt.Fprintln(o.out)
			}
			if len(histories) > 1 && !o.diff && o.output == "text" { // the table does not say whose it is
				fmt.Fprintln(o.out, finding.Printable(changes[0].String()))
			}
			if err := o.print(changes); err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
}

func inNamespace(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in namespace " + namespace
}

func (o *historyOptions) print(changes []report.Change) (err error) {
	style := styleOf(o.outTerminal)
	if !o.diff && o.output == "text" {
		return export.History(o.out, changes, style)
	}
	for i := 0; i < len(changes) && err == nil; i++ {
		if o.output == "jsonl" {
			err = export.ChangeJSON(o.out, &changes[i])
		} else {
			err = export.Change(o.out, &changes[i], style, true)
		}
	}
	return err
}
