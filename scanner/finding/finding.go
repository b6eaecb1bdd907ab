// Package finding defines the record that a scan produces. Its JSON names are a
// contract with scripts and are the column names of the Parquet export.
//
// A finding holds keys and paths but no values, unless the scan was asked to
// show them. Its text comes from evidence as it stands, so whoever prints it
// must escape it for the medium.
package finding

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

// A Finding is one loss, or one latent fault, at one place in one object.
type Finding struct {
	ID       string   `json:"id"`
	Rule     string   `json:"rule"`
	Cause    string   `json:"cause,omitempty"`
	Severity Severity `json:"severity"`
	Status   Status   `json:"status"`
	Cluster  string   `json:"cluster,omitempty"`
	Object
	Path    string   `json:"path"`
	Keys    []string `json:"keys"`
	Message string   `json:"message"`
	Write
	IntroducedBy string `json:"introduced_by,omitempty"`
	// Via names what dropped the data when the writer did not: "webhook NAME",
	// "feature gate", "stale CRD" or "older CRD version".
	Via            string     `json:"via,omitempty"`
	HealedTime     time.Time  `json:"healed_time,omitzero"`
	HealedRevision int64      `json:"healed_revision,omitempty"`
	Affected       []Affected `json:"affected"`
	Sources        []Source   `json:"sources"`
	// Values holds what was lost, or the twins, each as JSON. It is filled only
	// when values are to be shown.
	Values     []string `json:"values,omitempty"`
	Triage     string   `json:"triage,omitempty"`
	TriageNote string   `json:"triage_note,omitempty"`
}

// Silenced reports whether a person's mark takes the finding out of a gate. One
// marked fixed stays in until the evidence shows that it has healed.
func (f *Finding) Silenced() bool { return f.Triage != "" && f.Triage != "fixed" }

// Object names a Kubernetes object.
type Object struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	UID       string `json:"uid,omitempty"`
}

// String returns the object as "Deployment shop/checkout".
func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Write identifies a write, as far as the evidence does. Nothing in it is a guess.
type Write struct {
	Time        time.Time   `json:"time,omitzero"`
	Revision    int64       `json:"revision,omitempty"`
	User        string      `json:"user,omitempty"`
	UserAgent   string      `json:"user_agent,omitempty"`
	AuditID     string      `json:"audit_id,omitempty"`
	Attribution Attribution `json:"attribution,omitempty"`
}

// Attribution says how the author of a write is known.
type Attribution string

// The ways to know an author.
const (
	Logged Attribution = "logged" // the audit event holds the write's own body
	Joined Attribution = "joined" // a bodiless event was matched to a revision
)

// Severity says how sure and how bad a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the evidence proves a loss
	Warning Severity = "warning" // a likely loss, or a latent fault that is still there
	Info    Severity = "info"    // hazardous but valid, since cleaned up, or possibly deliberate
)

// Severities lists the severities, worst first.
var Severities = []Severity{Error, Warning, Info}

// AtLeast reports whether s is as bad as floor, or worse.
func (s Severity) AtLeast(floor Severity) bool {
	return slices.Index(Severities, s) <= slices.Index(Severities, floor)
}

// Status is the state of a finding at the end of the evidence.
type Status string

// The statuses.
const (
	Open    Status = "open"
	Refused Status = "refused" // the server refused the write, so nothing was stored
	Healed  Status = "healed"
	Deleted Status = "deleted" // the object is gone
)

// Statuses lists the statuses, most pressing first.
var Statuses = []Status{Open, Refused, Healed, Deleted}

// Affected is a ReplicaSet, Job or Pod that was made from a damaged template.
type Affected struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Owner   string `json:"owner"` // "Kind/name" of its controller
	Stage   Stage  `json:"stage"`
	Deleted bool   `json:"deleted"`
}

// Stage is how far an affected object got.
type Stage string

// The stages. Only a Pod gets past Created.
const (
	Created   Stage = "created"
	Scheduled Stage = "scheduled"
	Running   Stage = "running"
)

// A Source is one piece of evidence: a file and a line, or a file and a revision.
type Source struct {
	// Role says what it shows: "write", "before", "state", "fault", "manifest" or "healed".
	Role      string `json:"role,omitempty"`
	File      string `json:"file"`
	Line      int64  `json:"line,omitempty"`
	Revision  int64  `json:"revision,omitempty"`
	Recovered bool   `json:"recovered,omitempty"`
}

// NewID returns the ID of a place. It leaves out the UID and the write, so that
// it is the same in every view and in tomorrow's evidence.
func NewID(rule string, o Object, path string) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{rule, o.Group, o.Kind, o.Namespace, o.Name, path}, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// Compare orders findings worst first, then by place and by write.
func Compare(a, b *Finding) int {
	if c := cmp.Or(
		slices.Index(Severities, a.Severity)-slices.Index(Severities, b.Severity),
		slices.Index(Statuses, a.Status)-slices.Index(Statuses, b.Status),
		strings.Compare(a.Namespace, b.Namespace),
		strings.Compare(a.Name, b.Name),
	); c != 0 {
		return c
	}
	return cmp.Or(
		strings.Compare(a.Kind, b.Kind),
		strings.Compare(a.Path, b.Path),
		strings.Compare(a.ID, b.ID),
		cmp.Compare(a.Revision, b.Revision),
		a.Time.Compare(b.Time),
		slices.Compare(a.Keys, b.Keys),
		strings.Compare(a.UID, b.UID),
		strings.Compare(a.Message, b.Message),
	)
}
