package scanner

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

const (
	wholeSwap  = "a patch that leaves no declared entry intact looks meant to add"
	busyPut    = "without bodies, an update that only removes cannot be told from the patches around it"
	alikeEntry = "the new entry has most of the old one's values, as an edit would"
)

// mistaken lists the harmless scenarios in which lacuna warns, and why.
var mistaken = map[string]string{
	"ok-canary-weights":          wholeSwap,
	"ok-patch-dns":               wholeSwap,
	"ok-patch-fix-typo-host":     wholeSwap,
	"ok-patch-svc-port":          wholeSwap,
	"ok-fin-renamed-by-operator": "it looks like two controllers that share a user",
	"ok-freeform-apply":          "a null in a list was dropped, although it stood for nothing",
}

// beyondReach lists the scenarios with a fact that lacuna does not report, and why.
var beyondReach = map[string]string{
	"collision-reapplied":        "two equal writes in one second fit the revision, so neither is blamed",
	"busy-put-mixed-0":           busyPut,
	"busy-put-mixed-1":           busyPut,
	"busy-put-noop-0":            busyPut,
	"busy-put-noop-1":            busyPut,
	"fd-apiservice":              "the spec of an APIService is not judged",
	"fd-crd-printer":             "the spec of a CRD is not judged",
	"fd-crd-subresources":        "the spec of a CRD is not judged",
	"mp-keda-topic":              alikeEntry,
	"tk-keda-topic":              alikeEntry,
	"wh-tolerations-overwritten": "a webhook that swaps an entry without a key may mean to",
	"crd-misspelt":               "the spec of a CRD is not judged",
	"gated-field":                "a field that the Go types no longer have is never reported",
	"status-nulls":               "the status is not judged",
	"status-pruned":              "the status is not judged",
}

func scenarios(t *testing.T) (all []*recording) {
	for _, dir := range must(filepath.Glob("../testdata/scenarios/*"))(t) {
		all = append(all, readRecording(t, dir))
	}
	return all
}

// labelled returns the loud findings in the scenarios that played out, but for the known mistakes.
func (r *recording) labelled(t *testing.T, files ...string) []finding.Finding {
	unlabelled := strings.Fields(string(must(os.ReadFile(filepath.Join(r.dir, "unlabelled.txt")))(t)))
	return slices.DeleteFunc(loud(scanFiles(t, Options{}, files...).Findings), func(f finding.Finding) bool {
		return mistaken[f.Namespace] != "" || slices.Contains(unlabelled, f.Namespace) || slices.Contains(unlabelled, f.Name)
	})
}

func TestNoBystanderIsBlamedForAWriteThatCannotBeSeen(t *testing.T) {
	for _, r := range scenarios(t) {
		withoutCulprits := func(view lab.View) string {
			return write(t, bytes.Join(slices.DeleteFunc(slices.Collect(bytes.Lines(r.logs[view])), func(line []byte) bool {
				_, id, _ := bytes.Cut(line, []byte(`"auditID":"`))
				return slices.ContainsFunc(r.facts, func(f fact) bool { return f.AuditID != "" && bytes.HasPrefix(id, []byte(f.AuditID)) })
			}), nil))
		}
		for name, files := range map[string][]string{
			"compacted, and no bodies": {r.snapshot(lab.Compacted), write(t, r.logs[lab.Joined])},
			"no culprits":              {withoutCulprits(lab.Audit)},
			"history, and no culprits": {r.snapshot(lab.History), withoutCulprits(lab.Audit)},
		} {
			for _, wrong := range r.wrongs(r.labelled(t, files...), "") {
				// Here the culprit sent the same request again, and nothing tells the copy from the missing original.
				if !strings.Contains(wrong, " same-patch-twice/") && !strings.Contains(wrong, " yaml-apply-same-manager/") {
					t.Errorf("%s, %s: %s", r.dir, name, wrong)
				}
			}
		}
	}
}

func TestOtherKindsAndVersions(t *testing.T) {
	found, missed := 0, map[string]string{}
	for _, r := range scenarios(t) {
		for _, view := range lab.Views {
			findings := r.labelled(t, r.files(t, view)...)
			for _, wrong := range r.wrongs(findings, view) {
				t.Errorf("%s %s: %s", r.dir, view, wrong)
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
	if diff := cmp.Diff(beyondReach, missed); diff != "" || found < 2000 {
		t.Errorf("of %d facts, these scenarios have missed ones:\n%s", found, diff)
	}
}

func TestOfTwoEqualRequestsThatOverlapNeitherIsBlamed(t *testing.T) {
	r := readRecording(t, "../testdata/corpus/seeds-1.34")
	fact := r.facts[slices.IndexFunc(r.facts, func(f fact) bool { return f.Scenario == "env-dedupe" && f.AuditID != "" })]
	log := slices.Clone(r.logs[lab.Audit])
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, fact.AuditID) {
			log = append(log, strings.NewReplacer(fact.AuditID, "another", `"username":"`+fact.User, `"username":"carol`).Replace(line)...)
		}
	}
	found := slices.DeleteFunc(loudIn(t, fact.Namespace, write(t, log)), func(f finding.Finding) bool { return f.Rule != fact.Rule })
	if len(found) != 1 || found[0].User != "" || found[0].AuditID != "" || found[0].Attribution != "" {
		t.Errorf("got %+v", found)
	}
}

func TestAnEntryLikeTheLostOneDoesNotHealTheLoss(t *testing.T) {
	r := readRecording(t, "../testdata/scenarios/namesakes-1.34.3")
	if found := loudIn(t, "lr-toleration-same-key", r.files(t, lab.Request)...); len(found) != 1 || found[0].Status != finding.Open {
		t.Errorf("got %+v", found)
	}
}

func loudIn(t *testing.T, namespace string, files ...string) []finding.Finding {
	return slices.DeleteFunc(loud(scanFiles(t, Options{}, files...).Findings), func(f finding.Finding) bool { return f.Namespace != namespace })
}
