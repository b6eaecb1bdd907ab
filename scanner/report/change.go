package report

import (
	"encoding/json"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A Change is one write to one object, or one version whose write is unknown.
type Change struct {
	finding.Write
	Cluster string `json:"cluster,omitempty"`
	// Verb is create, update, patch or delete; empty where only etcd saw a modification.
	Verb        string `json:"verb,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	Manager     string `json:"manager,omitempty"` // the field manager
	finding.Object
	// Outcome is stored, deleted, unchanged, refused, dry-run or unknown.
	Outcome string `json:"outcome"`
	// Gap says that versions are missing before this one, so its edits may be the work of several writes.
	Gap bool `json:"gap,omitempty"`
	// Replayed says that the result was rebuilt from the request.
	Replayed bool             `json:"replayed,omitempty"`
	Edits    []Edit           `json:"edits"`
	Findings []string         `json:"findings,omitempty"` // the IDs of the findings that this write caused
	Sources  []finding.Source `json:"sources"`
}

// An Edit is one difference between two versions. List entries are matched by key.
type Edit struct {
	Op Op `json:"op"`
	// Path ends in a selector if the edit is a list entry: spec.ports[port=53].
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// Op is the kind of an edit.
type Op string

// The kinds of edit.
const (
	Added   Op = "added"
	Removed Op = "removed"
	Changed Op = "changed"
)
