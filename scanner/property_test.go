package scanner

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/storage"
)

// rounds is how many seeds each property gets. LACUNA_ROUNDS raises it for a longer search.
func rounds() uint64 {
	n, _ := strconv.ParseUint(os.Getenv("LACUNA_ROUNDS"), 10, 64)
	return max(n, 3)
}

// scatter deals a log's lines into several files, shuffled, with some of them repeated.
func scatter(t *testing.T, random *rand.Rand, lines [][]byte) (paths []string) {
	parts := make([][]byte, 1+random.IntN(4))
	for _, i := range random.Perm(len(lines)) {
		for range 1 + random.IntN(20)/19 {
			part := &parts[random.IntN(len(parts))]
			*part = append(*part, lines[i]...)
		}
	}
	for _, part := range parts {
		paths = append(paths, write(t, part))
	}
	return paths
}

// damage returns part of a log: a window of it, less the events that a busy server drops.
func damage(random *rand.Rand, log []byte) [][]byte {
	lines := slices.Collect(bytes.Lines(log))
	if random.IntN(2) == 0 {
		lines = lines[random.IntN(len(lines)/2):]
	}
	rate := random.Float64() * 0.3
	return slices.DeleteFunc(lines, func([]byte) bool { return random.Float64() < rate })
}

func TestTheScreenWorkersAndFileOrderChangeNoFinding(t *testing.T) {
	for _, r := range recordings(t) {
		for _, view := range lab.Views {
			files := r.files(t, view)
			want := scanFiles(t, Options{NoScreen: true, Storage: storage.Options{Workers: 1}}, files...)
			slices.Reverse(files)
			got := scanFiles(t, Options{Storage: storage.Options{Workers: 5}}, files...)
			if diff := cmp.Diff(want.Findings, got.Findings); diff != "" || len(want.Findings) == 0 {
				t.Errorf("%s %s, of %d findings:\n%s", r.dir, view, len(want.Findings), diff)
			}
			if got.Coverage.Judged >= want.Coverage.Judged/2 {
				t.Errorf("%s %s: the screen passed %d of %d objects", r.dir, view, got.Coverage.Judged, want.Coverage.Judged)
			}
		}
	}
}

// eachPartialView visits random mixes of snapshots and partial logs.
func eachPartialView(t *testing.T, visit func(r *recording, seed uint64, random *rand.Rand, snapshots []string, lines [][]byte)) {
	for _, r := range recordings(t) {
		for seed := range rounds() {
			random := rand.New(rand.NewPCG(seed, uint64(len(r.facts))))
			view := []lab.View{lab.Audit, lab.Request, lab.Joined}[seed%3]
			snapshots := [][]string{{r.snapshot(lab.History)}, {r.snapshot(lab.Compacted)}, {r.snapshot(lab.Compacted), r.snapshot(lab.History)}, nil, nil}
			if view == lab.Joined {
				snapshots = snapshots[:3]
			}
			visit(r, seed, random, snapshots[random.IntN(len(snapshots))], damage(random, r.logs[view]))
		}
	}
}

func TestNorDoTheyInPartialShuffledEvidence(t *testing.T) {
	eachPartialView(t, func(r *recording, seed uint64, random *rand.Rand, snapshots []string, lines [][]byte) {
		want := scanFiles(t, Options{NoScreen: true, Storage: storage.Options{Workers: 1}}, append(snapshots, write(t, bytes.Join(lines, nil)))...)
		got := scanFiles(t, Options{Storage: storage.Options{Workers: 1 + random.IntN(6)}}, append(scatter(t, random, lines), snapshots...)...)
		if diff := cmp.Diff(want.Findings, got.Findings, cmpopts.IgnoreFields(finding.Source{}, "File", "Line")); diff != "" {
			t.Errorf("%s, seed %d:\n%s", r.dir, seed, diff)
		}
	})
}

func TestMissingEventsCauseNoFalseAlarmAndNoWrongCulprit(t *testing.T) {
	eachPartialView(t, func(r *recording, seed uint64, _ *rand.Rand, snapshots []string, lines [][]byte) {
		findings := scanFiles(t, Options{}, append(snapshots, write(t, bytes.Join(lines, nil)))...).Findings
		// What the evidence last saw may since have been cleaned up, and a template's owner may be unseen.
		findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Cause == "" && f.Rule == "duplicate-key" })
		for _, wrong := range r.wrongs(findings, "") {
			t.Errorf("%s, seed %d, with %v: %s", r.dir, seed, snapshots, wrong)
		}
	})
}
