package parquet

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

func TestEditsBecomePathsAndKeys(t *testing.T) {
	var row changeRow
	row.fill(&report.Change{Edits: []report.Edit{
		{Op: report.Added, Path: "spec.ports[port=53,protocol=UDP]"},
		{Op: report.Added, Path: "spec.containers[name=app].args"},
		{Op: report.Changed, Path: "spec.containers[name=app].command[0]"},
		{Op: report.Removed, Path: "spec.containers[name=app].env[name=A[0]]"},
		{Op: report.Removed, Path: "spec.paused"},
	}}, nil)
	want := [][]string{
		{"spec.ports[port=53,protocol=UDP]", "spec.containers[name=app].args"},
		{"spec.containers[name=app].env[name=A[0]]", "spec.paused"},
		{"spec.containers[name=app].command[0]"},
		{"port=53,protocol=UDP"}, {"name=A[0]"}, {"name=app"},
	}
	if diff := cmp.Diff(want, [][]string{row.PathsAdded, row.PathsRemoved, row.PathsChanged, row.KeysAdded, row.KeysRemoved, row.KeysChanged}); diff != "" {
		t.Error(diff)
	}
}

func TestChangesStreamFromManyWorkers(t *testing.T) {
	const workers, batches, size = 4, 25, 100
	o := options(t)
	out, err := NewChanges(o)
	must(t, err)
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() error {
			batch := slices.Repeat(ordinary.Changes()[1:2], size)
			for b := range batches {
				for i := range batch {
					batch[i].Revision = int64(1 + (worker*batches+b)*size + i)
					batch[i].UserAgent = strings.Repeat(rand.Text(), 150) // no two alike, so that the dictionary grows
				}
				if err := out.Write(batch); err != nil {
					return err
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
	must(t, out.Commit())

	revisions := each(read[changeRow](t, o.Dir, changesFile), func(row changeRow) int64 { return *row.Revision })
	slices.Sort(revisions)
	if want := workers * batches * size; len(revisions) != want || len(slices.Compact(revisions)) != want {
		t.Errorf("%d rows, want %d different ones", len(revisions), want)
	}
	if groups := len(open(t, filepath.Join(o.Dir, changesFile)).RowGroups()); groups < 2 {
		t.Errorf("39 MB of text were held as %d row group", groups)
	}
}

func TestAbortLeavesNothing(t *testing.T) {
	o := options(t)
	out, err := NewChanges(o)
	must(t, err)
	must(t, out.Write(ordinary.Changes()))
	out.Abort()
	wantFiles(t, o.Dir)
}

func BenchmarkChanges(b *testing.B) {
	batch := slices.Repeat(ordinary.Changes(), 100)
	for i := range batch {
		batch[i].AuditID, batch[i].UID = rand.Text(), rand.Text()
	}
	out, err := NewChanges(options(b))
	must(b, err)
	defer out.Abort()
	for b.Loop() {
		must(b, out.Write(batch))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(batch)), "ns/row")
}
