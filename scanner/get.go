package scanner

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// An ObjectQuery asks for objects as they were.
type ObjectQuery struct {
	Filter
	// At is a revision or a time; zero means the end of the evidence.
	At timeline.Moment
	// Content includes each object's JSON, and ManagedFields that part of it too.
	Content, ManagedFields bool
	Reveal                 report.Reveal
}

// Objects returns the objects that existed at a moment, by namespace and name,
// and how many more existed of which the evidence holds no version that old.
func (s *Scanner) Objects(ctx context.Context, q ObjectQuery) (versions []report.Version, unseen int, err error) {
	m, err := s.compile(q.Filter)
	if err != nil {
		return nil, 0, err
	}
	var clock *timeline.Clock
	if q.At != (timeline.Moment{}) {
		clock = s.clock()
	}
	loaders := s.newLoaders()
	found, missing := make([][]report.Version, len(loaders)), make([]int, len(loaders))
	err = s.index.Each(ctx, nil, func(worker int, object index.Object) error {
		l := loaders[worker]
		if !m.resource(object) || !l.named(object, m) {
			return nil
		}
		defer l.survive(object)
		l.reset()
		taken := false // by a later object of the name, which proves that the earlier ones had gone
		for _, t := range slices.Backward(l.timelines(object)) {
			state, stored := t.At(q.At, clock), !t.Changes[0].Unapplied()
			if !state.Exists || stored && taken {
				continue
			}
			if taken = taken || stored; state.Change == nil {
				missing[worker]++
			} else if m.labelled(state.Object) {
				found[worker] = append(found[worker], l.teller(q.Reveal).Version(t, state, q.Content, q.ManagedFields))
			}
		}
		l.noteFaults(object)
		return nil
	})
	s.collect(loaders)
	for _, n := range missing {
		unseen += n
	}
	versions = slices.Concat(found...)
	slices.SortFunc(versions, func(a, b report.Version) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name), strings.Compare(a.Group, b.Group), cmp.Compare(a.Revision, b.Revision))
	})
	return versions, unseen, err
}

// End returns the newest revision in the evidence and the time of its last logged event. Either may be zero.
func (s *Scanner) End() timeline.Moment {
	end := timeline.Moment{Revision: s.index.Newest()}
	for _, count := range s.index.Counts {
		if count.To.After(end.Time) {
			end.Time = count.To
		}
	}
	return end
}
