package triage

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

func loss(revision int64) *finding.Finding {
	return &finding.Finding{
		ID: "0123456789ab", Cluster: "prod", Status: finding.Open, Keys: []string{"name=DB"},
		Write: finding.Write{Revision: revision}, Sources: []finding.Source{{Revision: revision}},
	}
}

func open(t testing.TB, path string) *File {
	t.Helper()
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func set(t testing.TB, f *File, found *finding.Finding, verdict Verdict) Edit {
	t.Helper()
	edit, err := f.Set([]Decision{{Finding: found, Verdict: verdict}})
	if err != nil {
		t.Error(err)
	}
	return edit
}

func expect(t *testing.T, path string, found *finding.Finding, want Verdict) {
	t.Helper()
	if got, _ := open(t, path).Lookup(found); got != want {
		t.Errorf("revision %d in %q is marked %q, want %q", found.Revision, found.Cluster, got, want)
	}
}

func TestVersion1StillOpens(t *testing.T) {
	findings := []finding.Finding{*loss(40), {ID: "ba9876543210", Status: finding.Healed}, {ID: "ba9876543210", Status: finding.Open, Triage: "stale"}}
	open(t, "testdata/v1.jsonl").Apply(findings)
	for i, want := range []string{"acknowledged: restored <today>", "false-alarm: ", ": "} {
		if got := findings[i].Triage + ": " + findings[i].TriageNote; got != want {
			t.Errorf("finding %d has %q, want %q", i, got, want)
		}
	}
}

func TestAMarkCoversOneLossInOneCluster(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "marks.jsonl")
	set(t, open(t, path), loss(40), Acknowledged)
	elsewhere := loss(40)
	elsewhere.Cluster = "staging"
	expect(t, path, loss(40), Acknowledged)
	expect(t, path, loss(0), Acknowledged) // compaction took the write away
	expect(t, path, loss(41), Unmarked)
	expect(t, path, elsewhere, Unmarked)

	set(t, open(t, path), loss(0), FalseAlarm)
	expect(t, path, loss(0), FalseAlarm)
	expect(t, path, loss(40), Acknowledged)
	set(t, open(t, path), loss(40), Unmarked)
	expect(t, path, loss(40), Unmarked)
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "marks.jsonl")
	const windows, each = 4, 5
	var group sync.WaitGroup
	for window := range int64(windows) {
		f := open(t, path)
		group.Go(func() {
			for n := range int64(each) {
				set(t, f, loss(1+window*each+n), Fixed)
			}
		})
	}
	group.Wait()
	for n := range int64(windows * each) {
		expect(t, path, loss(1+n), Fixed)
	}
}

func TestUndoSparesAnotherWindowsMark(t *testing.T) {
	path := filepath.Join(t.TempDir(), "marks.jsonl")
	ours, theirs := open(t, path), open(t, path)
	set(t, theirs, loss(1), Acknowledged)
	set(t, theirs, loss(2), Acknowledged)
	edits := []Edit{set(t, ours, loss(1), Fixed), set(t, ours, loss(2), Fixed)}
	set(t, theirs, loss(2), FalseAlarm)
	for _, edit := range slices.Backward(edits) {
		if err := ours.Undo(edit); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, path, loss(1), Acknowledged)
	expect(t, path, loss(2), FalseAlarm)
}

func TestOtherFilesAreRefusedAndKept(t *testing.T) {
	const head = `{"lacuna_triage":1}` + "\n"
	for text, want := range map[string]string{
		`{"kind":"Event"}`:                   "line 1: not a lacuna triage file",
		"\x00\x01":                           "line 1: not a lacuna triage file",
		`{"lacuna_triage":2}`:                "version 2 needs a newer lacuna",
		head + "\n" + `{"triage":"fix`:       "line 3: damaged mark",
		head + `{"triage":"fixed"}`:          "line 2: the mark has no id",
		head + `{"triage":"later","id":"a"}`: `line 2: triage is "later"`,
	} {
		path := filepath.Join(t.TempDir(), "marks.jsonl")
		early := open(t, path)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, openErr := Open(path)
		_, setErr := early.Set([]Decision{{Finding: loss(1), Verdict: Fixed}})
		for _, err := range []error{openErr, setErr} {
			if !strings.Contains(fmt.Sprint(err), "marks.jsonl: "+want) {
				t.Errorf("%q: got %v, want %s", text, err, want)
			}
		}
		if kept, _ := os.ReadFile(path); string(kept) != text {
			t.Errorf("%q was overwritten with %q", text, kept)
		}
	}
}

func TestSilences(t *testing.T) {
	for verdict, want := range map[Verdict]bool{Unmarked: false, Acknowledged: true, FalseAlarm: true, Fixed: false} {
		if got := (&finding.Finding{Triage: string(verdict)}).Silenced(); got != want {
			t.Errorf("%q silences an open finding: %v", verdict, got)
		}
	}
}

func TestDefaultPathStaysInTheStateFolder(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	for cluster, want := range map[string]string{"": "triage.jsonl", "../arn:eks/prod": "triage-..%2Farn%3Aeks%2Fprod.jsonl"} {
		if got, err := DefaultPath(cluster); err != nil || got != filepath.Join(state, "lacuna", want) {
			t.Errorf("%q: got %s, %v", cluster, got, err)
		}
	}
}

func TestIndexFindsWhatCoversDoes(t *testing.T) {
	findings := rapid.Custom(func(t *rapid.T) *finding.Finding {
		f := loss(rapid.Int64Range(0, 2).Draw(t, "revision"))
		f.AuditID = rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "audit ID")
		f.Cluster = rapid.SampledFrom([]string{"", "prod"}).Draw(t, "cluster")
		f.Status = rapid.SampledFrom(finding.Statuses).Draw(t, "status")
		return f
	})
	rapid.Check(t, func(t *rapid.T) {
		f := findings.Draw(t, "finding")
		var marks []mark
		var want []int
		for i, marked := range rapid.SliceOf(findings).Draw(t, "marked") {
			marks = append(marks, mark{Cluster: marked.Cluster, Occurrence: marked.Occurrence()})
			if marked.Cluster == f.Cluster && marked.Occurrence().Covers(f) {
				want = append(want, i)
			}
		}
		if got := slices.Compact(slices.Sorted(newIndex(marks).covering(f))); !slices.Equal(got, want) {
			t.Fatalf("got marks %v, want %v", got, want)
		}
	})
}

// BenchmarkApply has the worst shape: every finding at one place, half of them marked.
func BenchmarkApply(b *testing.B) {
	findings := make([]finding.Finding, 100_000)
	var marks []mark
	for i := range findings {
		if findings[i] = *loss(int64(i + 1)); i%2 == 0 {
			marks = append(marks, mark{Fixed, "", "prod", findings[i].Occurrence()})
		}
	}
	for b.Loop() {
		(&File{index: newIndex(marks)}).Apply(findings)
	}
}

// TestMain fixes the seed of the property tests; -rapid.seed tries another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
