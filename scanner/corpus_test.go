package scanner

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// A fact is one line of a recording's truth.jsonl.
type fact struct {
	finding.Finding
	Scenario    string
	Must, Never []lab.View
}

// reported reports whether findings name the fact's place, all its keys and, in a view with a log, its write.
func (fact *fact) reported(findings []finding.Finding, view lab.View) bool {
	anonymous := view == lab.Compacted || view == lab.History || fact.AuditID == ""
	found, missing := false, slices.Clone(fact.Keys)
	for _, f := range findings {
		if placeOf(&f) == placeOf(&fact.Finding) && (anonymous || f.AuditID == fact.AuditID) {
			found, missing = true, slices.DeleteFunc(missing, func(key string) bool { return slices.Contains(f.Keys, key) })
		}
	}
	return found && len(missing) == 0
}

// A recording is a real run of a control plane, and what went wrong in it.
type recording struct {
	dir   string
	facts []fact
	logs  map[lab.View][]byte
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func recordings(t testing.TB) (all []*recording) {
	for _, dir := range must(filepath.Glob("../testdata/corpus/*-*"))(t) {
		all = append(all, readRecording(t, dir))
	}
	return all
}

func readRecording(t testing.TB, dir string) *recording {
	packed := must(os.ReadFile(filepath.Join(dir, "audit.log.gz")))(t)
	log := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))(t)))(t)
	r := &recording{dir: dir, logs: map[lab.View][]byte{
		lab.Audit: log, lab.Request: must(lab.LowerLevel(log, auditv1.LevelRequest))(t), lab.Joined: must(lab.LowerLevel(log, auditv1.LevelMetadata))(t),
	}}
	for line := range bytes.Lines(must(os.ReadFile(filepath.Join(dir, "truth.jsonl")))(t)) {
		var f fact
		if err := json.Unmarshal(line, &f); err != nil {
			t.Fatal(err)
		}
		r.facts = append(r.facts, f)
	}
	return r
}

func (r *recording) snapshot(view lab.View) string {
	return filepath.Join(r.dir, string(view)+".db.gz")
}

func write(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "audit.log")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (r *recording) files(t testing.TB, view lab.View) []string {
	switch view {
	case lab.Compacted, lab.History:
		return []string{r.snapshot(view)}
	case lab.Joined:
		return []string{r.snapshot(lab.History), write(t, r.logs[view])}
	}
	return []string{write(t, r.logs[view])}
}

func scanFiles(t testing.TB, options Options, paths ...string) *report.Report {
	t.Helper()
	s := must(Open(t.Context(), paths, options))(t)
	defer s.Close()
	r := must(s.Scan(t.Context(), Filter{}, report.NoValues))(t)
	if slices.ContainsFunc(r.Coverage.Notes, func(n report.Note) bool { return n.Topic == "internal-error" }) {
		t.Fatalf("a rule panicked: %+v", r.Coverage.Notes)
	}
	return r
}

var selectors = regexp.MustCompile(`\[[^\]]*\]`)

func placeOf(f *finding.Finding) string {
	return fmt.Sprint(f.Rule, " ", f.String(), " ", selectors.ReplaceAllString(f.Path, ""))
}

func loud(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !f.Severity.AtLeast(finding.Warning) })
}

// wrongs returns the findings that are false alarms, or that blame an innocent write.
func (r *recording) wrongs(findings []finding.Finding, view lab.View) (wrongs []string) {
	for _, f := range loud(findings) {
		here := slices.DeleteFunc(slices.Clone(r.facts), func(fact fact) bool {
			return placeOf(&fact.Finding) != placeOf(&f) || slices.Contains(fact.Never, view)
		})
		if len(here) == 0 {
			wrongs = append(wrongs, "false alarm: "+placeOf(&f)+": "+f.Message)
		} else if f.AuditID != "" && !slices.ContainsFunc(here, func(fact fact) bool { return fact.AuditID == "" || fact.AuditID == f.AuditID && fact.User == f.User }) {
			wrongs = append(wrongs, "wrong culprit: "+placeOf(&f)+": "+f.User)
		}
	}
	return wrongs
}

func TestEveryFactIsFoundInEveryViewThatHoldsIt(t *testing.T) {
	musts := 0
	for _, r := range recordings(t) {
		for _, view := range lab.Views {
			findings := scanFiles(t, Options{}, r.files(t, view)...).Findings
			for _, wrong := range r.wrongs(findings, view) {
				t.Errorf("%s %s: %s", r.dir, view, wrong)
			}
			for _, fact := range r.facts {
				if !slices.Contains(fact.Must, view) {
					continue
				}
				musts++
				sameCause := slices.DeleteFunc(loud(findings), func(f finding.Finding) bool { return f.Cause != fact.Cause })
				if !fact.reported(sameCause, view) {
					t.Errorf("%s %s: missed %s %v, cause %q, by %s", r.dir, view, placeOf(&fact.Finding), fact.Keys, fact.Cause, fact.User)
				}
			}
		}
	}
	if musts != 340 {
		t.Errorf("checked %d facts", musts)
	}
}

func TestWhatTheTruthDoesNotScore(t *testing.T) {
	r := readRecording(t, "../testdata/corpus/seeds-1.34")
	type account struct {
		severity          finding.Severity
		status            finding.Status
		introducedBy      string
		attribution       finding.Attribution
		replicaSets, pods int
	}
	ids := map[string]string{}
	for _, test := range []struct {
		view      lab.View
		namespace string
		want      account
	}{
		{lab.Audit, "env-dedupe-rollout", account{finding.Error, finding.Open, "alice", finding.Logged, 1, 3}},
		{lab.Joined, "env-dedupe-rollout", account{finding.Error, finding.Open, "alice", finding.Joined, 1, 3}},
		{lab.Request, "env-dedupe-rollout", account{finding.Warning, finding.Open, "alice", finding.Logged, 1, 3}},
		{lab.History, "env-dedupe-rollout", account{finding.Error, finding.Open, "", "", 1, 3}},
		{lab.Compacted, "env-dedupe-rollout", account{finding.Warning, finding.Open, "", "", 1, 3}},
		{lab.Audit, "env-dedupe-healed", account{finding.Error, finding.Healed, "alice", finding.Logged, 1, 1}},
		{lab.Audit, "helm-env-dedupe", account{finding.Error, finding.Open, "alice", finding.Logged, 1, 1}},
		{lab.Audit, "env-latent", account{finding.Warning, finding.Open, "", finding.Logged, 1, 1}},
		{lab.Audit, "cr-keyless-refused", account{finding.Warning, finding.Refused, "", finding.Logged, 0, 0}},
		{lab.Audit, "ok-json-patch-dedupe", account{finding.Info, finding.Healed, "", finding.Logged, 1, 1}},
		{lab.Compacted, "ok-dns-service", account{finding.Info, finding.Open, "", "", 0, 0}},
	} {
		found := slices.DeleteFunc(scanFiles(t, Options{}, r.files(t, test.view)...).Findings, func(f finding.Finding) bool { return f.Namespace != test.namespace })
		if len(found) != 1 {
			t.Errorf("%s %s: %d findings: %+v", test.view, test.namespace, len(found), found)
			continue
		}
		f := found[0]
		got := account{f.Severity, f.Status, f.IntroducedBy, f.Attribution, 0, 0}
		for _, a := range f.Affected {
			if a.Kind == "Pod" {
				got.pods++
			} else {
				got.replicaSets++
			}
		}
		if got != test.want {
			t.Errorf("%s %s: got %+v, want %+v", test.view, test.namespace, got, test.want)
		}
		if id, seen := ids[test.namespace]; seen && id != f.ID {
			t.Errorf("%s %s: the ID is %s here and %s in another view", test.view, test.namespace, f.ID, id)
		}
		ids[test.namespace] = f.ID
	}
}

// The usual cluster keeps a compacted snapshot and a log without bodies.
func TestACompactedSnapshotAndAMetadataLogNameTheUser(t *testing.T) {
	named := 0
	for _, r := range recordings(t) {
		findings := scanFiles(t, Options{}, r.snapshot(lab.Compacted), write(t, r.logs[lab.Joined])).Findings
		for _, wrong := range r.wrongs(findings, lab.Joined) {
			t.Errorf("%s: %s", r.dir, wrong)
		}
		for _, f := range findings {
			if f.Cause == "duplicate-delete" && f.Attribution == finding.Joined {
				named++
			}
		}
	}
	if named < 10 {
		t.Errorf("only %d erasures have an author", named)
	}
}

func TestTwoClustersAreRefused(t *testing.T) {
	a, b := readRecording(t, "../testdata/corpus/seeds-1.34"), readRecording(t, "../testdata/corpus/reports-1.34.3")
	withoutNamespaces := func(log []byte) string {
		lines := slices.DeleteFunc(slices.Collect(bytes.Lines(log)), func(line []byte) bool { return bytes.Contains(line, []byte(`"resource":"namespaces"`)) })
		return write(t, bytes.Join(lines, nil))
	}
	for name, paths := range map[string][]string{
		"snapshots":                           {a.snapshot(lab.Compacted), b.snapshot(lab.Compacted)},
		"a snapshot and a log":                {a.snapshot(lab.History), write(t, b.logs[lab.Audit])},
		"one stream":                          {write(t, slices.Concat(a.logs[lab.Audit], b.logs[lab.Audit]))},
		"a snapshot and a log without bodies": {a.snapshot(lab.History), write(t, b.logs[lab.Joined])},
		"partial logs":                        {withoutNamespaces(a.logs[lab.Audit]), withoutNamespaces(b.logs[lab.Audit])},
	} {
		if _, err := Open(t.Context(), paths, Options{}); err == nil || !regexp.MustCompile("different clusters").MatchString(err.Error()) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
