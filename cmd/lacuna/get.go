package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

type getOptions struct {
	evidenceOptions
	query  scanner.ObjectQuery
	output string
}

func getCommand(s *streams) *cobra.Command {
	o := &getOptions{output: "table"}
	c := &cobra.Command{
		Use:   "get TYPE[/NAME] EVIDENCE...",
		Short: "Show objects as they were",
		Long:  "Show objects as they were at the end of the evidence, or at an earlier time or revision.",
		Example: `  lacuna get deploy snapshot.db
  lacuna get deploy/checkout -n shop --at 201 -o yaml snapshot.db
  lacuna get cm -l app=web --at 2026-03-01T02:00:00Z -o json audit.log`,
		Args: firstThenEvidence("a TYPE"),
		RunE: func(c *cobra.Command, args []string) error { return o.run(c.Context(), args[0], args[1:]) },
	}
	choiceFlag(c, &o.output, "output", "o", "the format of the objects", "table", "yaml", "json", "name")
	namespaceFlag(c, &o.query.Filter)
	selectorFlag(c, &o.query.Filter)
	c.Flags().Var(&parsed{kind: "time|revision", parse: o.parseAt}, "at", "as they were then (default the end of the evidence)")
	c.Flags().BoolVar(&o.query.ManagedFields, "show-managed-fields", false, "keep managedFields")
	o.registerValues(c, "the content of Secrets too")
	o.register(c, s)
	return c
}

func (o *getOptions) parseAt(text string) (err error) {
	if revision, err := strconv.ParseInt(text, 10, 64); err == nil && revision > 0 {
		o.query.At.Revision = revision
		return nil
	}
	if o.query.At.Time, err = parseTime(text); err != nil {
		return errors.New("it must be a revision, or a time such as 2026-03-01T02:15:00Z")
	}
	return nil
}

func (o *getOptions) run(ctx context.Context, target string, paths []string) error {
	kinds, name, named := strings.Cut(target, "/")
	if kinds == "" || named && name == "" {
		return fmt.Errorf("%q is not TYPE or TYPE/NAME, such as deploy/checkout, which comes before the evidence", target)
	}
	if len(paths) > 1 && !named && paths[0] != "-" && !strings.ContainsAny(paths[0], `./\`) { // kubectl takes TYPE NAME too
		if _, err := os.Stat(paths[0]); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no file %s; to name an object, write %s/%[1]s", paths[0], kinds)
		}
	}
	if kinds == "all" {
		kinds = "po,rc,svc,ds,deploy,rs,sts,hpa,cj,job" // as for kubectl
	}
	o.query.Kinds, o.query.Name, o.query.Reveal = strings.Split(kinds, ","), name, o.reveal(report.OrdinaryValues)
	o.query.Content = o.output == "yaml" || o.output == "json"
	if err := needs(o.flags, o.query.Content, "-o yaml or -o json", "show-values", "show-managed-fields"); err != nil {
		return err
	}
	return o.with(ctx, paths, func(s session) (*report.Coverage, error) {
		versions, unseen, err := s.Objects(ctx, o.query)
		switch {
		case err != nil:
			return nil, err
		case name != "" && len(versions) == 0 && unseen > 0:
			return nil, notFound(target + " existed then, but the evidence does not hold that version of it; lacuna history lists the ones that it has")
		case name != "" && len(versions) == 0:
			return nil, notFound("the evidence has no " + target + inNamespace(o.query.Namespace) + " at that point; lacuna history shows whether it ever had")
		}
		s.quiet()
		if len(versions) == 0 && o.output == "table" {
			fmt.Fprintln(o.err, finding.Printable("The evidence shows no such objects"+inNamespace(o.query.Namespace)+" at that point."))
			o.output = "name" // which has no heading
		}
		o.warn(versions, unseen)
		if o.query.At != (timeline.Moment{}) {
			o.warnOfEnd(s.End())
		}
		switch single := name != "" && len(versions) == 1; o.output {
		case "yaml":
			return nil, export.ObjectsYAML(o.out, versions, single)
		case "json":
			return nil, export.ObjectsJSON(o.out, versions, single)
		case "name":
			return nil, export.ObjectNames(o.out, versions)
		}
		return nil, export.ObjectTable(o.out, versions, styleOf(o.outTerminal))
	})
}

func (o *getOptions) warn(versions []report.Version, unseen int) {
	count := func(test func(report.Version) bool) int {
		return len(versions) - len(slices.DeleteFunc(slices.Clone(versions), test))
	}
	for _, warning := range []struct {
		count int
		text  string
	}{
		{unseen, "Objects left out because the evidence does not hold their version of that moment"},
		{count(func(v report.Version) bool { return v.Replayed }), "Objects rebuilt from requests, which lack what the server added"},
		{count(func(v report.Version) bool { return v.Doubtful }), "Objects that may have been written again by then, unseen or undated"},
	} {
		if warning.count > 0 {
			fmt.Fprintf(o.err, "%s: %d.\n", warning.text, warning.count)
		}
	}
}

// warnOfEnd says so if the moment asked for is later than what the evidence shows.
func (o *getOptions) warnOfEnd(end timeline.Moment) {
	switch at := o.query.At; {
	case end.Revision != 0 && at.Revision > end.Revision:
		fmt.Fprintf(o.err, "The newest revision in the evidence is %d, so later writes may be missing.\n", end.Revision)
	case !end.Time.IsZero() && at.Time.After(end.Time):
		fmt.Fprintf(o.err, "The last logged event is at %s, so later writes may be missing.\n", end.Time.Format(time.RFC3339))
	case end.Time.IsZero() && !at.Time.IsZero():
		fmt.Fprintln(o.err, "A snapshot does not say when it was taken. If that was before this time, later writes are missing.")
	}
}
