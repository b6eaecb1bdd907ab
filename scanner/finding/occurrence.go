package finding

import "slices"

// An Occurrence tells one finding from a later one at the same place. It is
// what a baseline or a triage mark has to remember.
type Occurrence struct {
	ID       string   `json:"id"`
	UID      string   `json:"uid,omitempty"`
	Keys     []string `json:"keys,omitempty"`
	Revision int64    `json:"revision,omitempty"`
	AuditID  string   `json:"audit_id,omitempty"`
	// Seen is the newest revision among the finding's sources.
	Seen int64 `json:"seen,omitempty"`
	// Quiet says that the finding was only info, so that nobody was alerted to it.
	Quiet bool `json:"quiet,omitempty"`
	// Closed says that the finding was no longer open.
	Closed bool `json:"closed,omitempty"`
}

// Occurrence returns what to remember of f.
func (f *Finding) Occurrence() Occurrence {
	o := Occurrence{ID: f.ID, UID: f.UID, Keys: f.Keys, Revision: f.Revision, AuditID: f.AuditID, Quiet: f.Severity == Info, Closed: f.Status != Open}
	for _, source := range f.Sources {
		o.Seen = max(o.Seen, source.Revision)
	}
	return o
}

// Covers reports whether f is this occurrence again, perhaps seen in other
// evidence, and not a new fault at the same place.
func (o Occurrence) Covers(f *Finding) bool {
	switch {
	case o.ID != f.ID, o.UID != "" && f.UID != "" && o.UID != f.UID, o.Quiet && f.Severity != Info:
		return false
	case slices.ContainsFunc(f.Keys, func(key string) bool { return !slices.Contains(o.Keys, key) }):
		return false
	case o.AuditID != "" && f.AuditID != "":
		return o.AuditID == f.AuditID
	case o.Revision != 0 && f.Revision != 0:
		return o.Revision == f.Revision
	case o.Seen != 0 && f.Revision > o.Seen:
		return false // written after the earlier evidence ended
	}
	// Compaction has taken the write away. What was closed and is open again is new.
	return !o.Closed || f.Status != Open
}
