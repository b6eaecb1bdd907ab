package timeline

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
)

// rivals returns the writes at the start of a list that may have made the first one's
// revision. A write that changes nothing returns the revision that it finds, which can
// be the work of one that was received later and overtook it.
func rivals(writes []*Change) []*Change {
	first, answered := writes[0], writes[0].Time
	for i, w := range writes[1:] {
		if w.Revision != first.Revision || !w.Received.Before(answered) || i == maxSuspects {
			return writes[:i+1]
		}
		if w.Time.Before(answered) {
			answered = w.Time
		}
	}
	return writes
}

// putAuthorFirst finds the rival that made the revision from the one before, which may be nil.
// Where two could have, the write keeps only what they have in common.
func putAuthorFirst(rivals []*Change, previous *Change) {
	claims := make([]claim, len(rivals))
	for i, w := range rivals {
		claims[i] = w.claim(previous)
	}
	best := slices.Max(claims)
	at := slices.Index(claims, best)
	author := rivals[at]
	for i, w := range rivals {
		if claims[i] == best && w != author && previous != nil {
			if author.AuditID = ""; w.User != author.User {
				author.User, author.UserAgent = "", ""
			}
		}
	}
	copy(rivals[1:], rivals[:at])
	rivals[0] = author
}

// A claim is how well a request accounts for the revision that it returned.
type claim uint8

const (
	noClaim claim = iota
	possible
	likely
	certain
)

func (c *Change) claim(previous *Change) claim {
	switch {
	case c.Base == c.Revision:
		return noClaim
	case c.Creates() || c.Base != 0:
		return certain
	case previous == nil || c.Object == nil || c.Outcome != decode.Stored:
		return possible
	}
	alone := *c
	alone.Prior, alone.Type, alone.Object = previous, c.TypeOf(c.apiVersion()), nil
	t := alone.Type
	if alone.replay(); alone.Object == nil {
		return possible
	}
	found := noClaim
	if c.Applied() { // a replay does not know what this manager has to withdraw
		found = possible
	}
	diff.Between(previous.Object, c.Object, t, true, func(d diff.Difference) {
		if !tree.Equal(d.Path.Find(alone.Object), d.Path.Find(previous.Object)) {
			found = likely
		}
	})
	return found
}

// cannotHaveMade reports whether two versions differ in a way that a logged write does not account for.
// It may then have changed nothing, and only returned the work of a write that the log lacks.
func (c *Change) cannotHaveMade(before, after *tree.Node) bool {
	if c.Request == nil || c.Subresource != "" || c.Base != 0 || c.Creates() || c.Deletes() || after == nil {
		return false
	}
	if c.Verb == "update" || c.Applied() { // it sends a whole object, so only managedFields can tell
		booked := renewed(decode.Managers(before), decode.Managers(after), false)
		return booked.Name != "" && c.FieldManager() != "" && booked.Name != c.FieldManager() && booked.Subresource == "" && booked.Fields.Get("f:status") == nil
	}
	spares := func(name string) bool { return !strings.Contains(c.Request.Encoded(), name) && len(c.Mutations()) == 0 }
	return !sameManifest(before, after) && decode.LastApplied(after) != nil && spares("last-applied-configuration") ||
		!tree.Equal(before.At("metadata", "finalizers"), after.At("metadata", "finalizers")) && spares("finalizers")
}
