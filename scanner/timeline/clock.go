package timeline

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// skew is how far the clocks of two API servers are taken to differ.
const skew = 5 * time.Millisecond

// A Clock bounds the times of revisions, which etcd does not record. Revisions
// are in one order across all objects, so every logged update of any object
// (and Leases are updated all the time) dates the revisions around it.
type Clock struct {
	notBefore, notAfter []Mark
	logs                []Span
}

// A Mark ties a revision to a time, in microseconds since 1970.
type Mark struct{ Revision, Time int64 }

// A Span is the time that one log covers.
type Span struct{ From, To time.Time }

// NewClock returns a clock from marks at or after which, and at or before which, revisions were written.
func NewClock(notBefore, notAfter []Mark, logs []Span) *Clock {
	for _, marks := range [][]Mark{notBefore, notAfter} {
		slices.SortFunc(marks, func(a, b Mark) int { return cmp.Compare(a.Revision, b.Revision) })
	}
	for i := 1; i < len(notBefore); i++ {
		notBefore[i].Time = max(notBefore[i].Time, notBefore[i-1].Time)
	}
	for i := len(notAfter) - 2; i >= 0; i-- {
		notAfter[i].Time = min(notAfter[i].Time, notAfter[i+1].Time)
	}
	clock := &Clock{notBefore: notBefore, notAfter: notAfter}
	slices.SortFunc(logs, func(a, b Span) int { return a.From.Compare(b.From) })
	for _, log := range logs {
		// Rotation leaves a moment between files; a longer silence is a missing file.
		if last := len(clock.logs) - 1; last < 0 || log.From.Sub(clock.logs[last].To) > 10*time.Second {
			clock.logs = append(clock.logs, log)
		} else if log.To.After(clock.logs[last].To) {
			clock.logs[last].To = log.To
		}
	}
	return clock
}

// Bounds returns the times between which a revision was written. Either may be zero.
func (c *Clock) Bounds(revision int64) (earliest, latest time.Time) {
	if c == nil {
		return earliest, latest
	}
	if i := sort.Search(len(c.notBefore), func(i int) bool { return c.notBefore[i].Revision > revision }); i > 0 {
		earliest = time.UnixMicro(c.notBefore[i-1].Time).UTC().Add(-skew)
	}
	if i := sort.Search(len(c.notAfter), func(i int) bool { return c.notAfter[i].Revision >= revision }); i < len(c.notAfter) {
		latest = time.UnixMicro(c.notAfter[i].Time).UTC().Add(skew)
	}
	return earliest, latest
}

// RevisionAt returns the newest revision that is known to have been written by a time, or 0.
func (c *Clock) RevisionAt(t time.Time) int64 {
	if i := sort.Search(len(c.notAfter), func(i int) bool { return c.notAfter[i].Time > t.UnixMicro() }); i > 0 {
		return c.notAfter[i-1].Revision
	}
	return 0
}

// covers reports whether the logs run unbroken from one time to another, or to their end if that is zero.
func (c *Clock) covers(from, to time.Time) bool {
	for i, log := range c.logs {
		if !from.Add(skew).Before(log.From) && !from.After(log.To) {
			return i == len(c.logs)-1 || !to.IsZero() && !to.Add(-skew).After(log.To)
		}
	}
	return false
}
