package scanner

import (
	"context"
	"slices"

	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A suspect is an object that passed the screen.
type suspect struct {
	object index.Object
	signs  rules.Sign
}

// screenAll returns the objects that show a sign.
func (s *Scanner) screenAll(ctx context.Context, loaders []*loader) ([]suspect, error) {
	passed, waiting := make([][]suspect, len(loaders)), make([]index.Object, len(loaders))
	// Each worker runs one object behind, which gives memory the time to deliver the next.
	advance := func(worker int, next index.Object) {
		l, object := loaders[worker], waiting[worker]
		if waiting[worker] = next; object == nil {
			return
		}
		defer l.survive(object)
		if signs := l.screen(object); signs != 0 {
			passed[worker] = append(passed[worker], suspect{object, signs})
		} else {
			l.noteFaults(object)
		}
	}
	err := s.index.Each(ctx, s.progress("screening", readShare, screenShare), func(worker int, object index.Object) error {
		if s.judgeable(object) {
			s.index.Expect(object[0].Location)
			advance(worker, object)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = s.index.Parallel(ctx, len(loaders), func(_, worker int) error {
		advance(worker, nil)
		return nil
	})
	return slices.Concat(passed...), err
}

// judgeable reports whether an object can have findings of its own. A copy
// cannot, as long as the evidence shows the template that it was made from.
func (s *Scanner) judgeable(object index.Object) bool {
	var shown index.Key
	for i := range object {
		switch e := &object[i]; {
		case e.Flags&index.Churn != 0:
		case e.Flags&index.Copy != 0:
			if e.Owner != shown && !s.index.Lookup(e.Owner).Any(index.Shows) {
				return true
			}
			shown = e.Owner
		case e.Flags&index.Shows != 0:
			return true
		case e.Flags&(index.Sends|index.Invalid) != 0 && !object.Any(index.Copy):
			return true
		}
	}
	return false
}

// screen returns the signs that an object shows.
func (l *loader) screen(object index.Object) (signs rules.Sign) {
	if l.options.NoScreen || l.releases[object[0].Key] != nil {
		return rules.AllSigns
	}
	if object.Any(index.Invalid) {
		signs = rules.Invalid
	}
	l.reset()
	if picked := l.distinct(object); len(picked) > longHistory {
		return rules.AllSigns // walking it twice would cost more than the screen can save
	} else if len(picked) > 0 {
		for _, t := range timeline.Build(l.changes(picked), l.context(object)) {
			signs |= rules.Signs(t)
		}
	}
	if l.joins && object.Any(index.Replays) && object.Any(index.Stored) {
		return rules.AllSigns // only the join can say which stored version a request is to be compared with
	}
	return signs
}

// distinct returns the entries that can show a sign: the requests, and the
// versions that differ from the one before in more than their status. They are
// valid until the next call.
func (l *loader) distinct(object index.Object) index.Object {
	// Revisions and times cannot be put in one order here, so an object that has both keeps all.
	mixed := object[len(object)-1].Revision != 0 && object.Any(index.Replays) && object[0].Revision == 0
	var previous [2]*index.Entry // stored and logged, which are encoded differently
	l.picked = l.picked[:0]
	for i := range object {
		e := &object[i]
		last := &previous[e.Flags&index.Logged]
		repeats := *last != nil && !mixed && (e.Digest != 0 && (*last).Digest == e.Digest ||
			e.Flags&index.Stored != 0 && (*last).Flags == e.Flags && (*last).Revision == e.Revision) // in several snapshots
		if e.Flags&index.Sends != 0 || e.Flags&(index.Shows|index.Replays) != 0 && !repeats {
			l.picked, *last = append(l.picked, *e), e
		}
	}
	return l.picked
}
