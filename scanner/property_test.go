package scanner

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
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

// mangle replaces some of the values in an event's bodies with ones of another shape.
func mangle(random *rand.Rand, node *tree.Node, rate float64) *tree.Node {
	children := slices.Concat(node.Members(), node.Entries())
	if random.Float64() < rate && node.Name != "uid" { // another UID is another cluster
		return new(tree.Reader).JSON([]string{"null", "[]", "{}", `""`, "-1", "[null]", "[{}]", `{"name":null}`, `[[1]]`}[random.IntN(9)])
	}
	for i := range children {
		children[i] = mangle(random, &children[i], rate).Named(children[i].Name)
	}
	switch {
	case node.Kind() == tree.Object:
		return tree.NewObject(children...)
	case node.Kind() == tree.Array && len(children) > 0 && random.Float64() < 4*rate:
		return tree.NewArray(append(children, children[0])...)
	case node.Kind() == tree.Array:
		return tree.NewArray(children...)
	case strings.HasPrefix(node.Text(), `{"apiVersion"`): // a manifest in an annotation
		return tree.NewString(mangle(random, new(tree.Reader).JSON(node.Text()), rate).String())
	}
	return node
}

func TestBodiesOfAnyShapeBreakNoVerb(t *testing.T) {
	for _, r := range recordings(t) {
		for seed := range rounds() - 1 {
			random := rand.New(rand.NewPCG(seed, 7))
			var log []byte
			for line := range bytes.Lines(r.logs[[]lab.View{lab.Audit, lab.Request}[seed%2]]) {
				event := new(tree.Reader).JSON(string(line))
				if event.Get("requestObject") == nil || strings.HasPrefix(event.At("user", "username").Text(), "system:") {
					continue
				}
				for _, body := range []string{"requestObject", "responseObject"} {
					if event.Get(body) != nil {
						event = event.With(mangle(random, event.Get(body), 0.03), body)
					}
				}
				log = append(event.AppendJSON(log), '\n')
			}
			s := must(Open(t.Context(), []string{write(t, log)}, Options{NoScreen: true}))(t)
			findings := must(s.Scan(t.Context(), Filter{}, report.AllValues))(t).Findings
			for i := range findings {
				must(s.Story(t.Context(), &findings[i], report.Reveal(i%3)))(t)
			}
			must(s.Repairs(t.Context(), findings))(t)
			must(s.History(t.Context(), ChangeQuery{Routine: true, Values: true}))(t)
			_, _, err := s.Objects(t.Context(), ObjectQuery{Content: true})
			if failed := s.blind.failed; err != nil || failed.Count > 0 || len(findings) == 0 {
				t.Errorf("%s, seed %d: %v; %d findings, and %d objects set off a panic", r.dir, seed, err, len(findings), failed.Count)
			}
			s.Close()
		}
	}
}
