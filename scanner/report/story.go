package report

import "github.com/lacuna-k8s/lacuna/scanner/finding"

// Reveal says which values may be shown.
type Reveal uint8

// The levels, from the most guarded.
const (
	NoValues       Reveal = iota // keys, paths and structure only: for reports
	OrdinaryValues               // all but the content of Secrets
	AllValues
)

// A Story is everything that is known about one finding.
type Story struct {
	Finding finding.Finding
	// Lost is what was lost, or for a latent fault the entries that hold it.
	Lost []Edit
	// Fault is the write that introduced the latent fault behind a loss. It may be nil.
	Fault *Change
	// Trigger is the write that did it or, if that is unknown, the version
	// where it shows; its Edits are the before and after. It may be nil.
	Trigger *Change
	// Request is the body of that write as YAML; empty if it was not logged.
	Request string
	// Object is the newest known version as YAML, and PathLine the line in it,
	// from 0, of the finding's path or of its nearest parent.
	Object   string
	PathLine int
	// Timeline is the object's changes, oldest first, without status churn.
	Timeline []Change
	// Repair is the steps that mend it, in order. Unless values are revealed,
	// a step whose command carries values has the "lacuna repair" command instead.
	Repair []Step
}

// A Step is one step of a repair.
type Step struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"` // for a POSIX shell, quoted and free of control characters
}
