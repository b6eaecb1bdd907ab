package export_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/export/internal/sample"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

func table(t failer, r *report.Report, width int, foldInfo bool) string {
	return render(t, func(w io.Writer) error { return export.Table(w, r, export.Style{Width: width}, foldInfo) })
}

func TestTableFitsButNeverCutsAName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := sample.Incident(rapid.StringMatching(`[a-z 漢-]{0,150}`).Draw(t, "text")).Report()
		width := rapid.IntRange(60, 160).Draw(t, "width")
		got := table(t, r, width, false)
		for _, f := range r.Findings {
			if !strings.Contains(got, f.ID) || !strings.Contains(got, f.String()) {
				t.Fatalf("%s %s is not whole in:\n%s", f.ID, f.Object, got)
			}
		}
		for line := range strings.SplitSeq(got, "\n") {
			name := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return line == "    "+f.String() })
			if !name && ansi.StringWidth(line) > max(width, 67) { // the headings take 67 columns at most
				t.Fatalf("wider than %d: %q", width, line)
			}
		}
	})
}

func TestTablePutsTheWorstFirst(t *testing.T) {
	reversed := ordinary.Report()
	slices.Reverse(reversed.Findings)
	if diff := cmp.Diff(table(t, ordinary.Report(), 0, false), table(t, reversed, 0, false)); diff != "" {
		t.Error(diff)
	}
}

func TestTableWithNothingToList(t *testing.T) {
	complete := report.Coverage{Objects: 1204}
	for want, r := range map[string]*report.Report{
		"No findings in 1,204 objects.\n": {Coverage: complete},
		"No findings in what could be read, but the scan is incomplete: a loss may have gone unseen.\n": {Coverage: ordinary.Report().Coverage},
		"1 finding: 1 info; 1 open.\n1 info finding not shown: add --severity info to list all.\n":      {Coverage: complete, Findings: ordinary.Report().Findings[3:]},
	} {
		if got := table(t, r, 0, true); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFleetReportNamesTheCluster(t *testing.T) {
	r := ordinary.Report()
	r.Cluster = ""
	for _, got := range []string{table(t, r, 0, true), sarifOf(t, r), pageOf(t, r)} {
		wantAll(t, got, "Deployment shop/checkout in prod-eu")
	}
}

func TestHistoryNamesTheSpecFirst(t *testing.T) {
	changes := []report.Change{{Outcome: "stored", Edits: []report.Edit{
		{Op: report.Changed, Path: "metadata.annotations.kubectl.kubernetes.io/last-applied-configuration"},
		{Op: report.Removed, Path: "spec.hostAliases[ip=10.0.0.1]"},
	}}}
	wantAll(t, render(t, func(w io.Writer) error { return export.History(w, changes, export.Style{}) }), "-hostAliases[ip=10.0.0.1] ~annotations\n")
}

func TestCoverageStaysShort(t *testing.T) {
	var c report.Coverage
	for i := range 500 {
		file := fmt.Sprint("audit-", i)
		c.Inputs = append(c.Inputs,
			report.Input{File: file, Format: "audit log", Records: 10, From: sample.At(499 - i), To: sample.At(500 - i), MetadataWrites: 3},
			report.Input{File: file + ".db", Format: "etcd snapshot", Checksum: "verified", Revision: int64(i), Compacted: int64(i % 2)})
		c.Notes = append(c.Notes, report.Note{Text: file + " is odd.", File: file, Incomplete: i == 400})
	}
	c.Inputs[1].Checksum = "mismatch"
	got := render(t, func(w io.Writer) error { return export.Coverage(w, &c, export.Style{}) })
	if lines := strings.Count(got, "\n"); lines > 14 {
		t.Errorf("%d lines:\n%s", lines, got)
	}
	wantAll(t, strings.Join(strings.Fields(got), " "), "5,000 records from 2026-03-01T10:00:00Z to 2026-03-01T18:20:00Z", "1,500 Metadata",
		"compacted in 250 of them", "mismatch in 1, verified in 499", "Incomplete: audit-400 is odd.", "492 more notes")
}

func TestLongStoryKeepsWhatMatters(t *testing.T) {
	st := story(ordinary, 0)
	for i := range 300 {
		st.Trigger.Edits = slices.Insert(st.Trigger.Edits, 0, report.Edit{Op: report.Added, Path: fmt.Sprint("metadata.labels.l", i), After: []byte(`"x"`)})
		st.Finding.Affected = append(st.Finding.Affected, st.Finding.Affected[1])
		st.Request = "padding: " + strings.Repeat("x", 500) + "\n" + st.Request
	}
	got := render(t, func(w io.Writer) error { return export.Story(w, st, export.Style{}) })
	if lines := strings.Count(got, "\n"); lines > 60 {
		t.Errorf("%d lines:\n%s", lines, got)
	}
	wantAll(t, got, "$patch: delete", "Before and after\n  spec.template.spec.containers[name=app].env[name=DB_HOST]\n",
		"lacuna history --diff", "302 Pods (301 running, 1 deleted)", " "+st.Repair[1].Command+"\n")
}

func TestStoryBlamesNoOneWhomTheFindingDoesNot(t *testing.T) {
	st := story(ordinary, 0)
	st.Finding.Write, st.Trigger.Gap = finding.Write{}, true
	got := render(t, func(w io.Writer) error { return export.Story(w, st, export.Style{}) })
	if strings.Contains(got, "bob") {
		t.Errorf("bob is blamed:\n%s", got)
	}
	wantAll(t, got, "revision 412", "across a gap")
}

func TestStepsLeaveOnlyCommandsBare(t *testing.T) {
	var bare []string
	for line := range strings.SplitSeq(formats["repair.sh"].render(t, hostile, export.Style{}), "\n") {
		if line != "" && line[0] != '#' {
			bare = append(bare, line)
		}
	}
	if diff := cmp.Diff([]string{story(hostile, 0).Repair[1].Command}, bare); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkChange(b *testing.B) {
	change := &ordinary.Changes()[1]
	b.Run("text", func(b *testing.B) {
		for b.Loop() {
			_ = export.Change(io.Discard, change, export.Style{}, true)
		}
	})
	b.Run("json", func(b *testing.B) {
		for b.Loop() {
			_ = export.ChangeJSON(io.Discard, change)
		}
	})
}
