package timeline

import (
	"slices"

	"github.com/lacuna-k8s/lacuna/decode"
)

// A State is an object at some moment.
type State struct {
	// Change is the one that left it so; nil if the evidence shows no version that old.
	*Change
	Exists bool
	// Doubtful says that it may have been written again by then, unseen or undated.
	Doubtful bool
}

// At returns the object's state at a revision or a time, or at the end for the zero moment.
func (t *Timeline) At(m Moment, clock *Clock) (state State) {
	happened := len(t.Changes)
	if m != (Moment{}) {
		// What came before a change that had happened had happened too.
		for happened > 0 && !t.Changes[happened-1].happenedBy(m, clock) {
			happened--
		}
	}
	for _, c := range t.Changes[:happened] {
		switch {
		case c.Outcome == decode.Deleted:
			state = State{}
		case c.Object != nil && (c.Outcome == decode.Stored || state.Change == nil):
			state = State{Change: c, Exists: true}
		case c.Outcome == decode.Stored || c.Outcome == decode.Unknown:
			state.Exists, state.Doubtful = true, true
		}
	}
	later := t.Changes[happened:]
	next := slices.IndexFunc(later, func(c *Change) bool { return c.Outcome <= decode.Deleted })
	if next < 0 {
		if t.Deleted && state.Exists && (m == Moment{} || state.Change == nil || m.Revision > max(state.until, state.Revision)) {
			return State{} // it went unseen, at some time after its last version
		}
		return state
	}
	c := later[next]
	state.Doubtful = state.Doubtful || c.Gap || c.mayPrecede(m, clock)
	if !state.Exists && !c.Creates() && c.Outcome == decode.Stored {
		born := Moment{c.Created, decode.TimeOf(c.Object.At("metadata", "creationTimestamp"))}
		state.Exists = happened == 0 && !born.After(m)
	}
	return state
}

func (c *Change) happenedBy(m Moment, clock *Clock) bool {
	switch {
	case c.Implied:
		return false
	case m.Revision != 0 && c.Revision != 0:
		return c.Revision <= m.Revision && (c.Outcome != decode.Unchanged || c.Prior == nil)
	case m.Revision != 0:
		earliest, _ := clock.Bounds(m.Revision)
		return c.Logged() && c.Time.Before(earliest)
	case !c.When().IsZero():
		return !c.When().After(m.Time)
	}
	if _, latest := clock.Bounds(c.Revision); !latest.IsZero() && !latest.After(m.Time) {
		return true
	}
	// With nothing else to date it, a version is as old as the newest write that its managedFields book.
	return c.Object != nil && c.Gap && !c.surelyAfter(m, clock)
}

// mayPrecede reports whether a change that is not known to have happened by a moment may have, because it lacks that measure.
func (c *Change) mayPrecede(m Moment, clock *Clock) bool {
	if m.Revision == 0 {
		return c.When().IsZero() && !c.surelyAfter(m, clock)
	}
	_, latest := clock.Bounds(m.Revision)
	follows := c.Prior != nil && c.Prior.Revision >= m.Revision
	return c.Revision == 0 && !follows && (latest.IsZero() || !c.Received.After(latest))
}

func (c *Change) surelyAfter(m Moment, clock *Clock) bool {
	earliest, _ := clock.Bounds(c.Revision)
	return earliest.After(m.Time) || decode.TimeOf(c.Object.At("metadata", "creationTimestamp")).After(m.Time) ||
		slices.ContainsFunc(decode.Managers(c.Object), func(manager decode.Manager) bool { return manager.Time.After(m.Time) })
}
