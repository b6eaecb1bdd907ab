package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// order returns one change for each write, oldest first.
func order(changes []*Change, context *Context) []*Change {
	if len(changes) == 1 && changes[0].Revision != 0 {
		return mergeWitnesses(changes, context)
	}
	name := func(c *Change) string { return context.Inputs[c.Witness.Location.Input].Name }
	slices.SortFunc(changes, func(a, b *Change) int {
		if c := cmp.Compare(a.Revision, b.Revision); c != 0 {
			return c
		}
		// The rest only makes the order the same whatever the order of the files.
		return cmp.Or(
			cmp.Compare(witnessRank[a.Witness.Form], witnessRank[b.Witness.Form]), a.Received.Compare(b.Received),
			cmp.Compare(a.AuditID, b.AuditID), cmp.Compare(b.detail(), a.detail()),
			cmp.Compare(name(a), name(b)), cmp.Compare(a.Witness.Location.Offset, b.Witness.Location.Offset))
	})
	changes = withoutRepeats(changes)
	first := slices.IndexFunc(changes, func(c *Change) bool { return c.Revision != 0 })
	if first < 0 {
		return changes
	}
	revisions := mergeWitnesses(changes[first:], context)
	return interleave(revisions, join(revisions, changes[:first], context), context.Clock)
}

// witnessRank puts first the witness whose object is best: etcd's is as stored, managedFields included.
var witnessRank = [...]int{record.Revision: 0, record.Object: 1, record.Event: 2}

// detail ranks the records of one write by how much they tell.
func (c *Change) detail() (detail int) {
	for _, has := range []bool{!c.Witness.Recovered, c.Code != 0, c.Object != nil, c.Request != nil} {
		if has {
			detail++
		}
	}
	return detail
}

// withoutRepeats keeps the fullest event of each request. A request's stages,
// overlapping files and several exports all repeat it. A client can choose its
// audit ID, so the time is part of the test.
func withoutRepeats(changes []*Change) []*Change {
	type request struct {
		id       string
		received time.Time
	}
	var fullest map[request]*Change
	for _, c := range changes {
		if key := (request{c.AuditID, c.Received}); c.Logged() {
			if fullest == nil {
				fullest = make(map[request]*Change, len(changes))
			}
			if best := fullest[key]; best == nil || c.detail() > best.detail() {
				fullest[key] = c
			}
		}
	}
	return slices.DeleteFunc(changes, func(c *Change) bool { return c.Logged() && fullest[request{c.AuditID, c.Received}] != c })
}

// mergeWitnesses makes one change of the records of each revision. A later
// write that returned the same revision changed nothing, and stays apart.
func mergeWitnesses(changes []*Change, context *Context) []*Change {
	merged := changes[:0]
	var head, previous *Change
	for i := range changes {
		if head != nil && head.Revision != changes[i].Revision && head.Object != nil {
			previous = head
		}
		if first := head == nil || head.Revision != changes[i].Revision || !head.Logged(); first && changes[i].Logged() {
			if writes := rivals(changes[i:]); len(writes) > 1 {
				putAuthorFirst(writes, previous)
			}
		}
		c := changes[i]
		if c.Witness.Form == record.Revision {
			c.until = context.Inputs[c.Witness.Location.Input].Revision
		}
		_, latest := context.Clock.Bounds(c.Revision)
		idle := c.Logged() && (c.Base == c.Revision || !latest.IsZero() && c.Received.After(latest))
		switch {
		case head == nil || head.Revision != c.Revision || c.UID != "" && head.UID != "" && c.UID != head.UID:
			if head = c; idle {
				c.Outcome = decode.Unchanged
			}
		case !c.Logged():
			head.Others, head.until = append(head.Others, c.Witness), max(head.until, c.until)
			continue
		case idle || head.Logged() || previous != nil && consecutive(previous, head) && c.cannotHaveMade(previous.Object, head.Object):
			c.Outcome = decode.Unchanged
		default:
			head.absorb(c)
			continue
		}
		merged = append(merged, c)
	}
	return merged
}

// absorb makes a logged write the author of a stored revision.
func (c *Change) absorb(write *Change) {
	c.Write, c.Others = write.Write, append(c.Others, write.Witness)
	c.Joined = write.Request == nil && write.Response == nil
	if c.Object == nil && c.Outcome == decode.Stored && write.Seen() { // the stored value is encrypted
		c.Object, c.Kind, c.UID = write.Object, write.Kind, write.UID
	}
}

// interleave places the writes that have no revision among those that have one, by time.
func interleave(revisions, writes []*Change, clock *Clock) []*Change {
	ordered := make([]*Change, 0, len(revisions)+len(writes))
	for i, c := range revisions {
		if len(writes) == 0 {
			return append(ordered, revisions[i:]...)
		}
		next := i+1 < len(revisions) && consecutive(c, revisions[i+1])
		unbroken := i > 0 && consecutive(revisions[i-1], c)
		limit := c.Received
		if !c.Logged() {
			limit = c.earliest(clock, unbroken || next)
		}
		for ; len(writes) > 0 && writes[0].Logged() && writes[0].Received.Before(limit); writes = writes[1:] {
			if w := writes[0]; unbroken && w.Accepted() && !w.contested {
				w.Outcome, w.Object = decode.Unchanged, nil // etcd has no room for it
			}
			ordered = append(ordered, writes[0])
		}
		ordered = append(ordered, c)
	}
	return append(ordered, writes...)
}

// earliest returns a time such that the writes before it are part of the revision's past.
func (c *Change) earliest(clock *Clock, inHistory bool) time.Time {
	earliest, _ := clock.Bounds(c.Revision)
	var rounding time.Duration
	if !inHistory { // it is the object as its snapshot ended, so the writes that it books are in its past
		earliest, _ = clock.Bounds(max(c.Revision, c.until))
		rounding = time.Second
	}
	for _, m := range decode.Managers(c.Object) {
		if !m.Time.IsZero() {
			earliest = later(earliest, m.Time.Add(rounding))
		}
	}
	return earliest
}

// consecutive reports whether etcd shows that nothing lies between two revisions of a key.
func consecutive(a, b *Change) bool {
	return a.Version != 0 && (b.Version == a.Version+1 || b.Outcome == decode.Deleted && b.Witness.Form == record.Revision)
}
