// Package timeline turns the records of one name into the history of the
// objects that bore it.
//
// Records come in any order, from any mix of snapshots and logs. Build puts
// them in revision order, merges the witnesses of one write, matches bodiless
// events to revisions, starts a new timeline at each new UID, marks the gaps,
// replays requests whose result was not logged, and attaches to each change
// the manifest that was in force.
package timeline

import (
	"slices"
	"time"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// A Timeline is the life of one object.
type Timeline struct {
	decode.Ref
	Kind, UID string
	Changes   []*Change
	// Last is the newest change that shows the object; nil if none does.
	Last *Change
	// Manifest is the one in force at the end; nil if there is none.
	Manifest *Manifest
	Deleted  bool
}

// A Change is one write, or one version of an object, with all its witnesses merged.
type Change struct {
	decode.Change
	// Others are the witnesses beside the first.
	Others []decode.Witness
	// Joined says that the audit event had no body, and was matched to the revision.
	Joined bool
	// Type is that of Object or, without one, of Request.
	Type *schema.Type

	// Prior is the latest earlier change that shows the object, or nil.
	Prior *Change
	// Gap says that unseen writes may lie between Prior, or the creation, and this change.
	Gap bool
	// Ambiguous says that Object was replayed as a strategic patch, and a merge patch would differ.
	Ambiguous bool

	// Manifest is the declaration in force after the change, or nil.
	Manifest *Manifest
	// Applies says that this write delivered Manifest.
	Applies bool
	// Delivery is the logged write in the gap before this change that is known to have applied Manifest, or nil.
	Delivery *Change
	// Rewritten says that Delivery was not the last write in that gap.
	Rewritten bool
	// Implied marks a change that stands for a Helm release which wrote nothing to the object.
	Implied bool

	context *Context
	booked  *decode.Manager
	applies []*Change
	// until is the newest revision of a snapshot that holds the change.
	until int64
	// contested says that the write may or may not have made one of the revisions.
	contested bool
}

// A Context is what the rest of the evidence says about one name.
type Context struct {
	Reader *tree.Reader
	Inputs []record.Input
	// Kind is that of other objects of the resource, for when this one's records do not say.
	Kind string
	// Clock may be nil.
	Clock *Clock
	// Definitions is the history of a custom resource's CRD.
	Definitions Definitions
	// Releases are the Helm releases that declare the object, oldest first.
	Releases []Declaration
	// Vanished says that a snapshot newer than all the changes lacks the object.
	Vanished bool
}

// Build returns the timelines of the changes to one name, oldest first. It takes over the changes.
func Build(changes []*Change, context *Context) []*Timeline {
	for _, c := range changes {
		c.context = context
	}
	timelines := split(order(changes, context))
	for i, t := range timelines {
		t.link()
		t.Deleted = t.Deleted || i < len(timelines)-1 && t.stored() && timelines[i+1].stored() || context.Vanished && t.UID != ""
		t.declare(context)
	}
	return timelines
}

// stored reports whether an object surely bore the name, which proves that an earlier one had gone.
// A manifest is no object, and a create that leaves the name to the server is known only by its prefix.
func (t *Timeline) stored() bool {
	return t.UID != "" || slices.ContainsFunc(t.Changes, func(c *Change) bool { return c.Creates() && !c.Request.At("metadata", "name").Blank() })
}

func split(changes []*Change) (timelines []*Timeline) {
	var t *Timeline
	var born, buried bool
	var created int64
	for _, c := range changes {
		if t == nil || c.Unapplied() || t.Changes[0].Unapplied() || born && c.Creates() || buried && c.Outcome == decode.Refused ||
			c.UID != "" && t.UID != "" && c.UID != t.UID || c.Created != 0 && created != 0 && c.Created != created {
			if c.Verb == "deletecollection" && c.Revision == 0 {
				continue // it came before the object
			}
			t = &Timeline{Ref: c.Ref}
			timelines, born, buried, created = append(timelines, t), false, false, 0
		}
		if c.Verb == "deletecollection" && (buried || !born) {
			continue
		}
		c.Ref, t.Changes = t.Ref, append(t.Changes, c)
		if c.Outcome <= decode.Unchanged {
			born, buried, created = true, c.Outcome == decode.Deleted, max(created, c.Created)
		}
		if c.UID != "" {
			t.UID = c.UID
		}
		if c.Kind != "" {
			t.Kind = c.Kind
		}
	}
	return timelines
}

// Before returns the object as it was just before the change, or nil if that is not known.
func (c *Change) Before() *tree.Node {
	if c.Gap || c.Prior == nil {
		return nil
	}
	return c.Prior.Object
}

// Seen reports whether the change shows the object as the server had it.
func (c *Change) Seen() bool { return c.Object != nil && !c.Replayed }

// A Moment is a point in a cluster's history, by whichever measures are known.
type Moment struct {
	Revision int64
	Time     time.Time
}

// Moment returns when the change took effect.
func (c *Change) Moment() Moment {
	if c.Outcome == decode.Unchanged && c.Logged() {
		return Moment{Time: c.Time} // its revision is that of an earlier write
	}
	return Moment{c.Revision, c.Time}
}

// After reports whether m is known to be later than other.
func (m Moment) After(other Moment) bool {
	if m.Revision != 0 && other.Revision != 0 {
		return m.Revision > other.Revision
	}
	return !m.Time.IsZero() && !other.Time.IsZero() && m.Time.After(other.Time)
}
