package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/export/parquet"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/triage"
)

type scanOptions struct {
	evidenceOptions
	filter           scanner.Filter
	output           string
	failOn           finding.Severity
	baseline, triage string
	parquet          parquet.Options
	changes          bool
	fleet            string
	shard            shard

	known finding.Baseline
	marks *triage.File
}

func scanCommand(s *streams) *cobra.Command {
	o := &scanOptions{output: "table"}
	c := &cobra.Command{
		Use:   "scan EVIDENCE...",
		Short: "List what was lost, and what is about to be",
		Example: `  lacuna scan snapshot.db /var/log/kubernetes/audit/
  kustomize build . | lacuna scan - --fail-on warning
  lacuna scan backup.db -o jsonl --baseline yesterday.jsonl
  lacuna scan --fleet /backups --parquet /data/lacuna`,
		RunE: func(c *cobra.Command, paths []string) error { return o.run(c.Context(), paths) },
	}
	f := c.Flags()
	choiceFlag(c, &o.output, "output", "o", "the format of the findings", "table", "wide", "json", "jsonl", "sarif", "html")
	filterFlags(c, &o.filter)
	choiceFlag(c, &o.failOn, "fail-on", "", "exit 1 if an open finding has at least this severity", finding.Severities...)
	f.StringVar(&o.baseline, "baseline", "", "leave out the findings in this `file`, an earlier -o jsonl")
	f.StringVar(&o.triage, "triage", "", "show the marks in this `file`, and leave marked findings out of --fail-on")
	o.registerValues(c, "the lost values, which can be passwords")
	f.StringVar(&o.parquet.Dir, "parquet", "", "also write findings.parquet and coverage.parquet to this `folder`")
	f.BoolVar(&o.changes, "changes", false, "with --parquet: also write changes.parquet, a row for each write")
	f.BoolVar(&o.parquet.Partition, "partition", false, "with --parquet: write below cluster=NAME/date=DATE")
	timeFlag(c, &o.parquet.Date, "date", "with --partition or --fleet: the partition's date (default today, in UTC)")
	f.StringVar(&o.fleet, "fleet", "", "scan each subfolder of this `folder` as a cluster")
	f.Var(&parsed{kind: "I/N", parse: o.shard.parse}, "shard", "with --fleet: scan only share I of N, counting from 0")
	o.register(c, s)
	return c
}

func (o *scanOptions) run(ctx context.Context, paths []string) error {
	exports := o.parquet.Dir != ""
	err := cmp.Or(
		needs(o.flags, exports, "--parquet", "changes", "partition", "date"),
		needs(o.flags, o.parquet.Partition || o.fleet != "", "--partition", "date"),
		needs(o.flags, o.fleet != "", "--fleet", "shard"))
	if err == nil && o.parquet.Partition && o.fleet == "" && o.cluster == "" {
		err = errors.New("--partition needs --cluster, which names the folder")
	}
	if err == nil && o.failOn != "" && o.filter.Severity != "" && !o.failOn.AtLeast(o.filter.Severity) {
		err = fmt.Errorf("--severity %s hides findings that --fail-on %s is meant to catch", o.filter.Severity, o.failOn)
	}
	if err == nil {
		err = o.readMemory()
	}
	if err != nil {
		return err
	}
	if o.parquet.ScanTime = time.Now().UTC(); o.parquet.Date.IsZero() {
		o.parquet.Date = o.parquet.ScanTime
	}
	if o.fleet != "" {
		return o.runFleet(ctx, paths)
	}
	return o.with(ctx, paths, func(s session) (*report.Coverage, error) {
		r, err := o.scan(ctx, s.Scanner)
		if err != nil {
			return nil, err
		}
		s.quiet()
		story := func(f *finding.Finding) (*report.Story, error) { return s.Story(ctx, f, o.reveal(report.NoValues)) }
		return &r.Coverage, cmp.Or(o.print(r, story), o.verdict(r))
	})
}

// readMemory reads what earlier scans and people have said about the findings.
func (o *scanOptions) readMemory() (err error) {
	if o.triage != "" {
		if _, err := os.Stat(o.triage); err != nil {
			return fmt.Errorf("--triage: %w", err)
		}
		if o.marks, err = triage.Open(o.triage); err != nil {
			return err
		}
	}
	if o.baseline == "" {
		return nil
	}
	file, err := os.Open(o.baseline)
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	defer file.Close()
	findings, err := export.ReadJSONLines(file)
	if err != nil {
		return fmt.Errorf("%s: %w", o.baseline, err)
	}
	o.known = finding.NewBaseline(findings)
	return nil
}

// scan scans one cluster, and writes its Parquet.
func (o *scanOptions) scan(ctx context.Context, s *scanner.Scanner) (*report.Report, error) {
	r, err := s.Scan(ctx, o.filter, o.reveal(report.NoValues))
	if err != nil {
		return nil, err
	}
	defer o.leaveOutKnown(r) // only now, or a dashboard would count the known findings as healed
	if o.marks != nil {
		o.marks.Apply(r.Findings)
	}
	if o.parquet.Dir == "" {
		return r, nil
	}
	options := o.parquet
	if options.Cluster = r.Cluster; o.changes {
		if err := o.writeChanges(ctx, s, options); err != nil {
			return nil, err
		}
	}
	return r, parquet.Write(options, r)
}

func (o *scanOptions) leaveOutKnown(r *report.Report) {
	all := len(r.Findings)
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return o.known.Has(&f) })
	if known := all - len(r.Findings); known > 0 {
		r.Coverage.Notes = append(r.Coverage.Notes, report.Note{Topic: "baseline", Count: int64(known), Text: fmt.Sprintf("Findings left out because the baseline has them: %d.", known)})
	}
}

func (o *scanOptions) writeChanges(ctx context.Context, s *scanner.Scanner, options parquet.Options) error {
	table, err := parquet.NewChanges(options)
	if err != nil {
		return err
	}
	defer table.Abort()
	query := scanner.ChangeQuery{Filter: o.filter, Routine: true}
	query.Rules, query.Severity = nil, "" // those choose findings, and the table has every write
	if err := s.Changes(ctx, query, table.Write); err != nil {
		return err
	}
	return table.Commit()
}

func (o *scanOptions) print(r *report.Report, story func(*finding.Finding) (*report.Story, error)) error {
	switch o.output {
	case "wide":
		return export.Wide(o.out, r, styleOf(o.outTerminal))
	case "json":
		return export.JSON(o.out, r)
	case "jsonl":
		return export.JSONLines(o.out, r.Findings)
	case "sarif":
		return export.SARIF(o.out, r, currentVersion())
	case "html":
		return export.HTML(o.out, r, story, currentVersion())
	}
	return export.Table(o.out, r, styleOf(o.outTerminal), o.filter.Severity != finding.Info && o.failOn != finding.Info)
}

func (o *scanOptions) verdict(r *report.Report) error {
	for i := range r.Findings {
		if f := &r.Findings[i]; o.failOn != "" && f.Status == finding.Open && f.Severity.AtLeast(o.failOn) && !f.Silenced() {
			return exitFindings
		}
	}
	return nil
}
