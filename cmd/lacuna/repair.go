package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/repair"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

type repairOptions struct {
	evidenceOptions
	filter scanner.Filter
	all    bool
	output string
}

func repairCommand(s *streams) *cobra.Command {
	o := &repairOptions{output: "shell"}
	c := &cobra.Command{
		Use:   "repair ID|--all EVIDENCE...",
		Short: "Print the steps that mend a finding",
		Long: `Print the steps that mend a finding, as a shell script to read and then run. lacuna runs
none of them. Each patch is refused if what it mends has changed since the evidence ended.
The script stops at the first command that fails, and carries the values that it restores.`,
		Example: `  lacuna repair 3fa1 snapshot.db audit.log
  lacuna repair --all -n shop snapshot.db > repair.sh`,
		RunE: func(c *cobra.Command, args []string) error { return o.run(c.Context(), args) },
	}
	c.Flags().BoolVar(&o.all, "all", false, "mend every open finding at warning or above, or at --severity")
	choiceFlag(c, &o.output, "output", "o", "json prints the bare JSON Patch of one finding", "shell", "json")
	filterFlags(c, &o.filter)
	o.register(c, s)
	return c
}

func (o *repairOptions) run(ctx context.Context, args []string) error {
	id := ""
	switch {
	case o.all && o.output == "json":
		return errors.New("-o json prints the patch of one finding, so it cannot go with --all")
	case o.all:
		o.filter.Severity = cmp.Or(o.filter.Severity, finding.Warning)
	case len(args) == 0:
		return errors.New("repair needs a finding's ID or --all, then the evidence; see lacuna repair --help")
	default:
		id, args = args[0], args[1:]
		if err := cmp.Or(checkID(id), needs(o.flags, false, "--all", "namespace", "selector", "kind", "rule", "severity", "actor", "since-time", "until-time")); err != nil {
			return err
		}
	}
	return o.with(ctx, args, func(s session) (*report.Coverage, error) {
		r, err := s.Scan(ctx, o.filter, report.NoValues)
		if err != nil {
			return nil, err
		}
		findings := r.Findings
		if !o.all {
			if findings, err = withID(findings, id); err != nil {
				return &r.Coverage, err
			}
		}
		over := func(f finding.Finding) bool {
			return f.Status != finding.Open && (o.all || f.Status != finding.Refused)
		}
		if pressing := slices.DeleteFunc(slices.Clone(findings), over); o.all || len(pressing) > 0 {
			findings = pressing
		}
		repair.Order(findings)
		plans, err := s.Repairs(ctx, findings)
		if err != nil {
			return nil, err
		}
		s.quiet()
		return &r.Coverage, o.print(findings, plans)
	})
}

func (o *repairOptions) print(findings []finding.Finding, plans []repair.Plan) error {
	if o.output == "json" {
		patch := repair.Combined(plans)
		if patch == nil {
			return fmt.Errorf("no patch can mend %s; without -o json, repair says what will", findings[0].ID)
		}
		_, err := fmt.Fprintf(o.out, "%s\n", patch)
		return err
	}
	if len(findings) == 0 {
		_, err := fmt.Fprintln(o.out, "# No open finding is at", o.filter.Severity, "or above.")
		return err
	}
	fmt.Fprint(o.out, repair.Preamble(plans))
	upgrades := repair.Defer(plans)
	for i := range findings {
		if err := export.Steps(o.out, &findings[i], plans[i].Steps); err != nil {
			return err
		}
	}
	for _, upgrade := range upgrades {
		if err := export.Steps(o.out, &finding.Finding{Object: upgrade.Release}, upgrade.Steps); err != nil {
			return err
		}
	}
	return nil
}
