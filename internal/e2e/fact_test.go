//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

const (
	duplicateKey = "duplicate-key"
	missingKey   = "missing-key"
	entryErased  = "entry-erased"
	nullDropped  = "null-dropped"
	nullInjected = "null-injected"
	fieldDropped = "field-dropped"
)

// The sets of views that can hold enough evidence for a fact.
var (
	everywhere  = lab.Views
	withHistory = []lab.View{lab.History, lab.Audit, lab.Request, lab.Joined}
	withResult  = []lab.View{lab.Compacted, lab.History, lab.Audit, lab.Joined}
	withAuthors = []lab.View{lab.Audit, lab.Request, lab.Joined}
	withBodies  = []lab.View{lab.Audit, lab.Request}
	fullLogOnly = []lab.View{lab.Audit}
)

// A fact is something that went wrong. Whatever no fact covers is harmless.
type fact struct {
	Rule      string   `json:"rule"`
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Path      string   `json:"path"`
	Keys      []string `json:"keys"` // if empty, a finding may name any
	culprit            // empty for a latent fault
	// Must lists the views that have to report the fact. The others may.
	Must []lab.View `json:"must"`
	// Via is what dropped the data, and ViaIn lists the views that have to say so.
	Via   string     `json:"via,omitempty"`
	ViaIn []lab.View `json:"via_in,omitempty"`
}

// A culprit is the write that did the damage, or was refused.
type culprit struct {
	User    string `json:"user,omitempty"`
	AuditID string `json:"audit_id,omitempty"`
}

func (f fact) String() string {
	return fmt.Sprintf("%s %s %s/%s %s %v", f.Rule, f.Kind, f.Namespace, f.Name, f.Path, f.Keys)
}

var selector = regexp.MustCompile(`\[[^\]]*\]`)

func (f fact) samePlace(found finding.Finding) bool {
	// A refusal that was logged with no body gives only the index of an outer entry, and tests use the first.
	bodiless := found.Status == finding.Refused && found.Attribution != finding.Logged
	samePath := found.Path == f.Path || bodiless && found.Path == selector.ReplaceAllString(f.Path, "[0]")
	return f.Rule == found.Rule && f.Kind == found.Kind && f.Namespace == found.Namespace && f.Name == found.Name && samePath
}

func blamed(f finding.Finding) culprit { return culprit{f.User, f.AuditID} }

func describe(f finding.Finding) string {
	return fmt.Sprintf("%s %s %s %s %v by %v: %s", f.Severity, f.Rule, f.Object, f.Path, f.Keys, blamed(f), f.Message)
}

// loud keeps the findings at warning or above.
func loud(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return !f.Severity.AtLeast(finding.Warning) })
}

// verify records the cluster, and requires the scan of each view to agree with the facts.
func verify(t *testing.T, c *lab.Cluster, facts ...fact) lab.Recording {
	t.Helper()
	dir := lab.EvidenceDir(t)
	recording := c.Record(t, dir)
	var truth []byte
	for _, f := range facts {
		truth = append(truth, encode(f)+"\n"...)
	}
	must(t, os.WriteFile(filepath.Join(dir, "truth.jsonl"), truth, 0o600))
	for _, view := range lab.Views {
		t.Run(string(view), func(t *testing.T) {
			for _, complaint := range disagreements(view, facts, loud(lab.Scan(t, recording.Files(view)...))) {
				t.Error(complaint)
			}
		})
	}
	return recording
}

// disagreements lists the false alarms, the wrong culprits and the facts that were missed.
func disagreements(view lab.View, facts []fact, findings []finding.Finding) []string {
	var complaints []string
	for _, found := range findings {
		switch i := slices.IndexFunc(facts, func(f fact) bool { return f.covers(found) }); {
		case i < 0:
			complaints = append(complaints, "false alarm: "+describe(found))
		case !slices.ContainsFunc(facts, func(f fact) bool { return f.covers(found) && f.mayBlame(found) }):
			complaints = append(complaints, fmt.Sprintf("wrong culprit: want %v, got %s", facts[i].culprit, describe(found)))
		case found.Via != "" && found.Via != facts[i].Via:
			complaints = append(complaints, fmt.Sprintf("wrong via: want %q, got %q in %s", facts[i].Via, found.Via, describe(found)))
		}
	}
	for _, f := range facts {
		if !slices.Contains(f.Must, view) {
			continue
		}
		here := slices.DeleteFunc(slices.Clone(findings), func(found finding.Finding) bool { return !f.samePlace(found) })
		if !f.toldBy(here) {
			complaints = append(complaints, fmt.Sprintf("missed: %v", f))
			continue
		}
		if slices.Contains(f.ViaIn, view) && !slices.ContainsFunc(here, func(found finding.Finding) bool { return found.Via == f.Via }) {
			complaints = append(complaints, fmt.Sprintf("no via: want %q in %s", f.Via, describe(here[0])))
		}
		if f.AuditID == "" || !slices.Contains(withAuthors, view) {
			continue
		}
		if !f.toldBy(slices.DeleteFunc(here, func(found finding.Finding) bool { return blamed(found) != f.culprit })) {
			complaints = append(complaints, fmt.Sprintf("not attributed: %v by %v", f, f.culprit))
		}
	}
	return complaints
}

func (f fact) covers(found finding.Finding) bool {
	return f.samePlace(found) && (len(f.Keys) == 0 || subset(found.Keys, f.Keys))
}

// mayBlame reports whether a finding names the fact's culprit, or nobody.
func (f fact) mayBlame(found finding.Finding) bool {
	return f.AuditID == "" || slices.Contains([]culprit{f.culprit, {User: f.User}, {}}, blamed(found))
}

// toldBy reports whether findings at the fact's place name all of its keys between them.
func (f fact) toldBy(findings []finding.Finding) bool {
	var keys []string
	for _, found := range findings {
		keys = append(keys, found.Keys...)
	}
	return len(findings) > 0 && subset(f.Keys, keys)
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The other tests pass only as long as disagreements finds none, so it has to be able to.
func TestDisagreements(t *testing.T) {
	truth := fact{Rule: entryErased, Path: "env", Keys: []string{"name=A"}, culprit: culprit{lab.Bob, "2"}, Must: withBodies}
	found := func(key, user, auditID string) []finding.Finding {
		return []finding.Finding{{Rule: entryErased, Path: "env", Keys: []string{key}, Write: finding.Write{User: user, AuditID: auditID}}}
	}
	for name, test := range map[string]struct {
		view       lab.View
		findings   []finding.Finding
		complaints int
	}{
		"found":                     {lab.Audit, found("name=A", lab.Bob, "2"), 0},
		"missed":                    {lab.Audit, nil, 1},
		"missed where it may be":    {lab.History, nil, 0},
		"another key":               {lab.Audit, found("name=B", lab.Bob, "2"), 2},
		"nobody blamed":             {lab.Audit, found("name=A", "", ""), 1},
		"wrong write, even unasked": {lab.Joined, found("name=A", lab.Bob, "1"), 1},
	} {
		if got := disagreements(test.view, []fact{truth}, test.findings); len(got) != test.complaints {
			t.Errorf("%s: want %d complaints, got %q", name, test.complaints, got)
		}
	}
}
