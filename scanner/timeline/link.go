package timeline

import (
	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// link gives each change its type and its predecessor, and a result where one can be worked out.
func (t *Timeline) link() {
	if t.Kind == "" {
		t.Kind = t.Changes[0].context.kindOf(t.Ref)
	}
	var since unshown
	for _, c := range t.Changes {
		c.Kind, c.Prior = t.Kind, t.Last
		c.Gap = !c.Creates() && !c.follows(t.Last, since)
		c.Type = c.TypeOf(c.apiVersion())
		if c.Accepted() && c.Revision == 0 || c.Subresource == "scale" && c.Object == nil {
			c.replay()
			c.admit()
		}
		switch {
		case c.Outcome == decode.Deleted:
			t.Deleted = true
		case c.Outcome == decode.Unchanged && t.Last != nil && (c.Revision == 0 || c.Revision == t.Last.Revision):
			c.Object, c.Type, c.Replayed, c.Gap = t.Last.Object, t.Last.Type, t.Last.Replayed, false
		case c.Object != nil:
			c.noteApply()
			// A replay cannot mend what its starting point missed.
			t.Last, t.Deleted, since = c, false, unshown{revision: c.Revision, writes: c.Replayed && c.Verb == "patch" && c.Gap}
		case c.Outcome == decode.Stored && c.Subresource == "scale":
			since.revision, since.scalings = c.Revision, since.scalings+1
		case c.Outcome == decode.Stored && c.Subresource != "status", c.Outcome == decode.Unknown:
			since.writes = true
		}
	}
}

// unshown is what has happened to an object since the last change that shows it.
type unshown struct {
	writes   bool  // some write, which could have changed anything, has an unknown result
	scalings int64 // these change only a count
	revision int64 // the newest that is accounted for
}

// follows reports whether nothing but the change itself lies between prior's object and its own.
// Many policies leave status updates out of the log, and those do not count.
func (c *Change) follows(prior *Change, since unshown) bool {
	based := c.Base != 0 && since.revision != 0 && c.Accepted()
	switch {
	case prior == nil:
		return false
	case c.Version != 0 && prior.Version != 0:
		return c.Version == prior.Version+1
	case c.Outcome == decode.Deleted, based && c.Base == since.revision && !since.writes:
		return true
	case since.writes || !c.Logged() || c.Joined:
		return false
	case (c.Subresource == "status" || c.Outcome == decode.Unchanged) && c.Object != nil && since.scalings == 0 && !sameBesideStatus(c, prior):
		return false
	case c.Seen() && prior.Seen() && c.cannotHaveMade(prior.Object, c.Object):
		return false
	case c.Seen() && prior.Seen() && generation(prior.Object) != 0:
		return generation(c.Object) <= generation(prior.Object)+since.scalings+1
	}
	return !based
}

// sameBesideStatus reports whether a write to the status, or one that changed nothing, found the manifest and the spec as they were last seen.
func sameBesideStatus(c, prior *Change) bool {
	return sameManifest(c.Object, prior.Object) &&
		(c.Replayed || prior.Replayed || c.apiVersion() != prior.apiVersion() || tree.Equal(c.Object.Get("spec"), prior.Object.Get("spec")))
}

func sameManifest(a, b *tree.Node) bool {
	return tree.Same(a.At("metadata", "annotations"), b.At("metadata", "annotations")) || tree.Equal(decode.LastApplied(a), decode.LastApplied(b))
}

func generation(object *tree.Node) int64 { return object.At("metadata", "generation").Int() }
