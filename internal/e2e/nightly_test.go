//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// night records the cluster into a new folder under dir. Each night's snapshots start from the last one's compaction.
func (s *scene) night(dir string, n int) lab.Recording {
	s.t.Helper()
	dir = filepath.Join(dir, fmt.Sprint("night-", n))
	must(s.t, os.Mkdir(dir, 0o700))
	return s.Record(s.t, dir)
}

// TestNightlySnapshots uses ReplicaSets, which keep no older template: no one snapshot proves the loss.
func TestNightlySnapshots(t *testing.T) {
	s, dir := newScene(t, lab.Options{Controllers: lab.WorkloadControllers}), lab.EvidenceDir(t)
	replicaSet := func(name string, variables ...string) object {
		return workload("ReplicaSet", name, env(variables...), "")
	}
	s.apply(lab.Alice, replicaSet("erased", "DB", "DB", "PORT"))
	s.apply(lab.Alice, replicaSet("healed", "DB", "DB", "PORT"))
	s.apply(lab.Alice, replicaSet("meant", "DB", "PORT"))
	s.apply(lab.Alice, replicaSet("by-hand", "DB", "PORT"))
	first := s.night(dir, 1)

	s.dedupe(lab.Bob, replicaSet("erased", "DB", "PORT"), "DB", everywhere)
	s.dedupe(lab.Bob, replicaSet("healed", "DB", "PORT"), "DB", everywhere)
	s.apply(lab.Bob, replicaSet("meant", "PORT"))
	s.as(lab.Bob).Kubectl("", "set", "env", "replicaset/by-hand", "DB-")
	s.as(lab.Operator).Kubectl("", "label", "replicasets", "--all", "audited=yes") // the snapshot holds this write
	second := s.night(dir, 2)

	s.apply(lab.Bob, replicaSet("healed", "DB", "PORT")).shows(envNames, "DB PORT")
	third := s.night(dir, 3)

	snapshots := slices.Concat(third.Files(lab.Compacted), first.Files(lab.Compacted), second.Files(lab.Compacted))
	findings := loud(lab.Scan(t, snapshots...))
	for _, complaint := range disagreements(lab.Compacted, s.facts, findings) {
		t.Error(complaint)
	}
	for _, found := range findings {
		if found.Rule != entryErased {
			continue
		}
		if found.Write != (finding.Write{}) {
			t.Errorf("%s: blamed %+v across a gap", found.Name, found.Write)
		}
		if want := map[string]finding.Status{"erased": finding.Open, "healed": finding.Healed}[found.Name]; found.Status != want {
			t.Errorf("%s: status %s, want %s", found.Name, found.Status, want)
		}
	}
	// A log with no bodies lists both writes in the gap, and the later one is innocent.
	for _, complaint := range disagreements(lab.Compacted, s.facts, loud(lab.Scan(t, append(snapshots, third.MetadataLog())...))) {
		t.Error("with the log:", complaint)
	}
}

func TestBaseline(t *testing.T) {
	s, dir := newScene(t, lab.Options{Controllers: lab.WorkloadControllers}), lab.EvidenceDir(t)
	for _, name := range []string{"known", "same-key", "other-key"} {
		s.apply(lab.Alice, deployment(name, env("DB", "DB", "PORT")))
		s.dedupe(lab.Bob, deployment(name, env("DB", "PORT")), "DB", everywhere)
	}
	s.apply(lab.Alice, deployment("latent", env("DB", "DB"))).left(duplicateKey, envPath, everywhere, "name=DB")
	first, known := s.night(dir, 1), s.facts

	s.facts = nil
	s.apply(lab.Alice, deployment("new", env("DB", "DB", "PORT")))
	s.dedupe(lab.Deployer, deployment("new", env("DB", "PORT")), "DB", everywhere)
	s.kubectl(lab.Alice, deployment("other-key", env("CACHE", "CACHE", "PORT")), "replace", "--save-config")
	s.dedupe(lab.Deployer, deployment("other-key", env("CACHE", "PORT")), "CACHE", everywhere)
	s.kubectl(lab.Alice, deployment("same-key", env("DB", "DB", "PORT")), "replace", "--save-config")
	// Two compacted snapshots show this one as the same open loss.
	s.dedupe(lab.Deployer, deployment("same-key", env("DB", "PORT")), "DB", withHistory)
	s.as(lab.Operator).Kubectl("", "label", "deployment", "known", "latent", "audited=yes")
	second := s.night(dir, 2)

	for _, view := range lab.Views {
		t.Run(string(view), func(t *testing.T) {
			baseline := filepath.Join(dir, string(view)+".jsonl")
			must(t, os.WriteFile(baseline, []byte(lab.Run(t, append([]string{"scan", "-o", "jsonl"}, first.Files(view)...)...)), 0o600))
			for _, complaint := range disagreements(view, known, loud(lab.Scan(t, first.Files(view)...))) {
				t.Error("first night:", complaint)
			}
			for _, found := range lab.Scan(t, append(first.Files(view), "--baseline", baseline)...) {
				t.Error("new in its own baseline:", describe(found))
			}
			for _, complaint := range disagreements(view, s.facts, loud(lab.Scan(t, append(second.Files(view), "--baseline", baseline)...))) {
				t.Error("second night:", complaint)
			}
		})
	}
}
