package scanner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// beyondReach lists the scenarios with a fact that lacuna does not report, and why.
var beyondReach = map[string]string{
	"collision-reapplied": "two equal writes in one second fit the revision, so neither is blamed",
	"crd-misspelt":        "the spec of a CRD is not judged",
	"gated-field":         "a field that the Go types no longer have is never reported",
	"status-nulls":        "the status is not judged",
	"status-pruned":       "the status is not judged",
}

func TestOtherKindsAndVersions(t *testing.T) {
	found, missed := 0, map[string]string{}
	for _, dir := range must(filepath.Glob("../testdata/scenarios/*"))(t) {
		r, unlabelled := readRecording(t, dir), strings.Fields(string(must(os.ReadFile(filepath.Join(dir, "unlabelled.txt")))(t)))
		for _, view := range lab.Views {
			findings := slices.DeleteFunc(loud(scanFiles(t, Options{}, r.files(t, view)...).Findings), func(f finding.Finding) bool {
				return slices.Contains(unlabelled, f.Namespace) || slices.Contains(unlabelled, f.Name)
			})
			for _, wrong := range r.wrongs(findings, view) {
				t.Errorf("%s %s: %s", dir, view, wrong)
			}
			for _, fact := range r.facts {
				if !slices.Contains(fact.Must, view) {
					continue
				}
				if found++; !fact.reported(findings, view) {
					missed[fact.Scenario] = beyondReach[fact.Scenario]
				}
			}
		}
	}
	if diff := cmp.Diff(beyondReach, missed); diff != "" || found < 800 {
		t.Errorf("of %d facts, these scenarios have missed ones:\n%s", found, diff)
	}
}
