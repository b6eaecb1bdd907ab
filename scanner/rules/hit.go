package rules

import (
	"github.com/dustin/go-humanize/english"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A Hit is a finding, while it is still tied to the trees of its case.
type Hit struct {
	Rule     *Rule
	Cause    string
	Severity finding.Severity
	Status   finding.Status
	Message  string
	Via      string

	Path diff.Path
	// List and Entries are set if the hit is about entries: those lost, or those with the bad key.
	List    *schema.Type
	Entries []*tree.Node
	// Value is what was sent for Path, if the hit is about a field or about nulls.
	Value *tree.Node
	// Declared says that a manifest asks for what was lost, so dropping it from the manifest ends the loss.
	Declared bool
	// ManifestOnly says that a latent fault is in the manifest, and not in the stored object.
	ManifestOnly bool

	At     *timeline.Change // where it shows
	Write  *timeline.Change // the write that did it; nil if unknown
	Fault  *timeline.Change // the earliest known holder of the latent fault that a loss needed
	Healed *timeline.Change
	// IntroducedBy is the user who wrote that fault, if the evidence shows it.
	IntroducedBy string

	// damaged reports whether the value at Path, in any object, shows the damage.
	damaged func(*tree.Node) bool
	// ended, if set, reports whether a later change has done away with the cause.
	ended func(*timeline.Change) bool
}

// Latent reports whether the hit is a fault that has yet to lose anything.
func (h *Hit) Latent() bool { return h.Rule == DuplicateKey || h.Rule == MissingKey }

// Keys returns the keys of the hit's entries.
func (h *Hit) Keys() []string { return labels(h.List, h.Entries) }

func labels(list *schema.Type, entries []*tree.Node) []string {
	keys, seen := []string{}, map[string]bool{}
	for _, entry := range entries {
		if len(list.Keys) == 0 || diff.Keyless(list, entry) {
			continue
		}
		if key := diff.Label(list, entry); !seen[key] {
			keys, seen[key] = append(keys, key), true
		}
	}
	return keys
}

// subject names entries for a message: "name=A and name=B in env", or "2 entries of tolerations".
func subject(path diff.Path, list *schema.Type, entries []*tree.Node) string {
	switch keys := labels(list, entries); len(keys) {
	case 0:
		return english.Plural(len(entries), "entry", "entries") + " of " + path.Field()
	case 1, 2, 3:
		return english.WordSeries(keys, "and") + " in " + path.Field()
	default:
		return finding.Some(keys, 2) + " in " + path.Field()
	}
}

// proven is the severity of a loss that the change shows directly, unless its object was only replayed.
func proven(c *timeline.Change) finding.Severity {
	if c.Seen() {
		return finding.Error
	}
	return finding.Warning
}

// lacking returns the test for a list that has lost entries. Left, if known, is the list that the loss left.
func lacking(list *schema.Type, entries []*tree.Node, left *tree.Node) func(*tree.Node) bool {
	return func(node *tree.Node) bool { return len(diff.MissingBeside(list, entries, left, node)) > 0 }
}

// Shows reports whether an object has the damage at a path that corresponds to the hit's.
// What lay in a list entry that has gone is not missed.
func (h *Hit) Shows(object *tree.Node, path diff.Path) bool {
	for _, step := range path {
		if object, _ = step.Follow(object); object == nil && step.List != nil {
			return false
		}
	}
	return h.damaged(object)
}
