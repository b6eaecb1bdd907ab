package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

type describeOptions struct{ evidenceOptions }

func describeCommand(s *streams) *cobra.Command {
	o := new(describeOptions)
	c := &cobra.Command{
		Use:     "describe ID EVIDENCE...",
		Short:   "Tell one finding's whole story",
		Long:    "Tell what was lost, who introduced the fault, who set it off, and how to mend it.\nID comes from scan; a unique prefix will do.",
		Example: "  lacuna describe 3fa1 snapshot.db audit.log",
		Args:    firstThenEvidence("a finding's ID"),
		RunE:    func(c *cobra.Command, args []string) error { return o.run(c.Context(), args[0], args[1:]) },
	}
	o.registerValues(c, "the content of Secrets too")
	o.register(c, s)
	return c
}

func (o *describeOptions) run(ctx context.Context, id string, paths []string) error {
	if err := checkID(id); err != nil {
		return err
	}
	return o.with(ctx, paths, func(s session) (*report.Coverage, error) {
		r, err := s.Scan(ctx, scanner.Filter{}, report.NoValues)
		if err != nil {
			return nil, err
		}
		findings, err := withID(r.Findings, id)
		s.quiet()
		for i := 0; i < len(findings) && err == nil; i++ {
			var story *report.Story
			if story, err = s.Story(ctx, &findings[i], o.reveal(report.OrdinaryValues)); err == nil {
				if i > 0 {
					fmt.Fprintln(o.out)
				}
				err = export.Story(o.out, story, styleOf(o.outTerminal))
			}
		}
		return &r.Coverage, err
	})
}

func checkID(id string) error {
	if id == "" || strings.Trim(id, "0123456789abcdef") != "" {
		return fmt.Errorf("%q is not a finding's ID, which is hexadecimal and comes before the evidence; lacuna scan lists them", id)
	}
	return nil
}

// withID returns the findings whose one ID starts with a prefix. Two writes that hit one place share an ID.
func withID(findings []finding.Finding, prefix string) ([]finding.Finding, error) {
	found := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !strings.HasPrefix(f.ID, prefix) })
	if len(found) == 0 {
		return nil, notFound("no finding in this evidence has an ID that starts with " + prefix)
	}
	if i := slices.IndexFunc(found, func(f finding.Finding) bool { return f.ID != found[0].ID }); i >= 0 {
		return nil, fmt.Errorf("several IDs start with %s, such as %s and %s; give more digits", prefix, found[0].ID, found[i].ID)
	}
	return found, nil
}
