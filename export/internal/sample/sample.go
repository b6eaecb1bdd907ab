// Package sample is the made-up incident that the exporters' tests render.
// Between them its records set every field, and leave out every optional one.
package sample

import (
	"encoding/json"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// Hostile is text that tries to be markup, a link, a query, a shell command, a
// new line and a terminal's escape sequence. Its last byte is not UTF-8.
const Hostile = `</title></script>"'><img src=/leak onerror=alert(1)><script>document.title="pwned"</script>{0}[a](/leak)` +
	"'; DROP TABLE t; $(echo pwned)`echo pwned`\necho pwned\r\x1b[2J\x1b]0;pwned\a\u009b2J\u202e\u2028\x00\x7f\U000e0041\xff"

const env = "spec.template.spec.containers[name=app].env"

// At returns a time in the incident, in a zone that must never show.
func At(minute int) time.Time {
	return time.Date(2026, time.March, 1, 12, minute, 0, 123456000, time.FixedZone("EET", 2*60*60))
}

// An Incident appends its own text to every piece of text that comes from evidence.
type Incident string

func (in Incident) text(s string) string { return s + string(in) }

func (in Incident) object(group, kind, namespace, name, uid string) finding.Object {
	return finding.Object{Group: in.text(group), Kind: in.text(kind), Namespace: in.text(namespace), Name: in.text(name), UID: in.text(uid)}
}

func (in Incident) write(minute int, revision int64, user, auditID string) finding.Write {
	return finding.Write{
		Time: At(minute), Revision: revision, User: in.text(user), AuditID: in.text(auditID), Attribution: finding.Logged,
		UserAgent: in.text("kubectl/v1.34.3") + " (linux/amd64) kubernetes/df11db1",
	}
}

func (in Incident) logged(role string, line int64) finding.Source {
	return finding.Source{Role: role, File: in.text("logs/audit.log"), Line: line}
}

func (in Incident) state(revision int64) finding.Source {
	return finding.Source{Role: "state", File: in.text("nightly backup.db"), Revision: revision}
}

func (in Incident) entry(value string) json.RawMessage {
	entry, _ := json.Marshal(map[string]string{in.text("name"): in.text("DB_HOST"), "value": in.text(value)})
	return entry
}

// Report returns the incident's findings and coverage.
func (in Incident) Report() *report.Report {
	r := &report.Report{Cluster: in.text("prod-eu"), Findings: in.findings(), Coverage: in.coverage(), Rules: []report.Rule{
		{Name: "duplicate-key", Summary: "Entries of one list share a merge key.", Doc: "# duplicate-key\n\nA later patch can erase both."},
		{Name: "entry-erased", Summary: "Entries left a list unasked.", Doc: "# entry-erased\n\nRestore the entry."},
		{Name: "field-dropped", Summary: "A field that was sent was not stored.", Doc: "# field-dropped\n\nUpdate the CRD."},
	}}
	for i := range r.Findings {
		r.Findings[i].Cluster = r.Cluster
	}
	return r
}

func (in Incident) findings() []finding.Finding {
	return []finding.Finding{{
		ID: "3f9a12bc45de", Rule: "entry-erased", Cause: "duplicate-delete", Severity: finding.Error, Status: finding.Open,
		Object: in.object("apps", "Deployment", "shop", "checkout", "uid-1"), Path: in.text(env), Keys: []string{in.text("name=DB_HOST")},
		Message: in.text("A patch meant to remove one of two name=DB_HOST entries deleted both, although the manifest still declares one; " +
			"restore it before the next rollout."),
		Write: in.write(20, 412, "bob", "audit-2"), IntroducedBy: in.text("alice"),
		Affected: []finding.Affected{
			{Kind: in.text("ReplicaSet"), Name: in.text("checkout-6d5f"), Owner: in.text("Deployment/checkout"), Stage: finding.Created},
			{Kind: "Pod", Name: "checkout-6d5f-a", Owner: "ReplicaSet/checkout-6d5f", Stage: finding.Running},
			{Kind: "Pod", Name: "checkout-6d5f-b", Owner: "ReplicaSet/checkout-6d5f", Stage: finding.Scheduled, Deleted: true},
		},
		Sources: []finding.Source{in.logged("write", 40), in.logged("fault", 12), in.state(412)},
	}, {
		ID: "77c0ffee0001", Rule: "field-dropped", Cause: "schema-pruning", Severity: finding.Error, Status: finding.Healed,
		Object: in.object("example.com", "Widget", "shop", "gauge", "uid-2"), Path: "spec.limits",
		Message: "The server did not store spec.limits, which the CRD's schema does not know.",
		Write:   in.write(35, 530, "ci-deployer", "audit-5"), Via: in.text("stale CRD"), HealedTime: At(50), HealedRevision: 700,
		Sources: []finding.Source{{Role: "before", File: in.text("nightly backup.db"), Revision: 529, Recovered: true}},
		Values:  []string{string(in.entry("gauge.internal"))}, Triage: in.text("acknowledged"), TriageNote: in.text("the CRD is updated"),
	}, {
		ID: "b04d1e5a7ad0", Rule: "duplicate-key", Severity: finding.Warning, Status: finding.Open,
		Object: in.object("apps", "StatefulSet", "observability-platform", "prometheus-kube-prometheus-stack-prometheus-shard-1", ""),
		Path:   "spec.template.spec.volumes", Keys: []string{"name=config", "name=rules"},
		Message: "Two keys each have two entries, so a patch that removes one copy will erase both.",
		Sources: []finding.Source{in.state(88), {Role: "manifest", File: in.text("deploy/prometheus.yaml"), Line: 31}},
	}, {
		ID: "0123456789ab", Rule: "duplicate-key", Severity: finding.Info, Status: finding.Open,
		Object: in.object("", "Service", "kube-system", "kube-dns", "uid-4"), Path: "spec.ports", Keys: []string{"port=53"},
		Message: "Two ports share port=53 and differ in protocol, which is valid, but a patch can mix them.",
		Sources: []finding.Source{in.state(7)},
	}}
}

func (in Incident) coverage() report.Coverage {
	c := report.Coverage{
		Objects: 1204, Judged: 31,
		Inputs: []report.Input{
			{File: in.text("nightly backup.db"), Format: "etcd snapshot", Bytes: 12 << 20, Records: 4210, Checksum: "verified", Revision: 812, Compacted: 300},
			{
				File: in.text("logs/audit.log"), Format: "audit log", Bytes: 48 << 20, Records: 20480, From: At(0), To: At(59),
				MetadataWrites: 120, RequestWrites: 7, RequestResponseWrites: 5300,
			},
		},
		Notes: []report.Note{
			{Topic: "encrypted", Text: in.text("14 Secrets are encrypted, so Helm releases were not read."), Count: 14},
			{Topic: "damaged", Text: "2 lines are not JSON.", Count: 2, File: in.text("logs/audit.log"), Line: 977, Incomplete: true},
		},
	}
	for i := range 12 {
		c.Activity = append(c.Activity, report.Span{From: At(5 * i), To: At(5*i + 5), Writes: int64(i * 370 % 900)})
	}
	return c
}

// Changes returns the life of the Deployment that lost an entry.
func (in Incident) Changes() []report.Change {
	object := in.object("apps", "Deployment", "shop", "checkout", "uid-1")
	successor := in.object("apps", "Deployment", "shop", "checkout", "uid-9")
	erased := in.text(env) + "[name=DB_HOST]"
	changes := []report.Change{
		{Write: in.write(5, 310, "alice", "audit-1"), Verb: "create", Object: object, Outcome: "stored", Sources: []finding.Source{in.logged("write", 12)}},
		{
			Write: in.write(20, 412, "bob", "audit-2"), Verb: "patch", Manager: in.text("kubectl-client-side-apply"), Object: object, Outcome: "stored",
			Edits: []report.Edit{
				{Op: report.Changed, Path: "spec.replicas", Before: []byte("2"), After: []byte("3")},
				{Op: report.Removed, Path: erased, Before: in.entry("db.internal")},
			},
			Findings: []string{"3f9a12bc45de"}, Sources: []finding.Source{in.logged("write", 40)},
		},
		{Write: in.write(21, 0, "bob", "audit-3"), Verb: in.text("update"), Subresource: in.text("scale"), Object: object, Outcome: "refused"},
		{
			Write: finding.Write{Revision: 600}, Manager: in.text("helm"), Object: object, Outcome: "stored", Gap: true, Replayed: true,
			Edits: []report.Edit{
				{Op: report.Added, Path: "spec.template.spec.containers[name=app].ports[containerPort=80]", After: []byte(`{"containerPort":80}`)},
				{Op: report.Added, Path: "spec.template.spec.containers[name=app].args", After: []byte(`["-v","2"]`)},
			},
			Sources: []finding.Source{in.state(600)},
		},
		{Write: in.write(40, 640, "alice", "audit-6"), Verb: "delete", Object: object, Outcome: "deleted"},
		{Write: in.write(41, 650, "alice", "audit-7"), Verb: "create", Object: successor, Outcome: "stored"},
	}
	for i := range changes {
		changes[i].Cluster = in.text("prod-eu")
	}
	return changes
}

// Story returns the story of one of the report's findings. Only the first has much to tell.
func (in Incident) Story(f *finding.Finding) (*report.Story, error) {
	story := &report.Story{Finding: *f, Repair: []report.Step{{Text: in.text("Correct the manifest.")}}}
	if f.Rule != "entry-erased" {
		return story, nil
	}
	changes := in.Changes()
	story.Fault, story.Trigger, story.Lost, story.Timeline = &changes[0], &changes[1], changes[1].Edits[1:], changes
	story.Request = in.text("spec:") + `
  replicas: 3
  template:
    spec:
      containers:
      - env:
        - $patch: delete
          name: DB_HOST
        name: app
`
	story.Repair = append(story.Repair, report.Step{
		Text: "Restore the entry. The patch refuses an object that has changed since the evidence was taken, and a rollout will follow it.",
		Command: `kubectl patch deployment checkout -n shop --type=json -p '[{"op":"test","path":"/metadata/uid","value":"uid-1"},` +
			`{"op":"add","path":"/spec/template/spec/containers/0/env/-","value":{"name":"DB_HOST","value":"db.internal"}}]'`,
	})
	return story, nil
}
