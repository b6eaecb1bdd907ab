package scanner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/story"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A ChangeQuery says which changes are wanted, and in what detail.
type ChangeQuery struct {
	Filter
	// Routine includes status churn, lost races, Events and Leases.
	Routine bool
	// Values includes what each edit changed, and not only where.
	Values bool
	Reveal report.Reveal
}

// wants is the part of a query that the index can answer.
func (q *ChangeQuery) wants(m *matcher, object index.Object) bool {
	return m.resource(object) && (q.Routine || m.resources != nil || object[0].Flags&index.Churn == 0)
}

// changesOf visits an object's changes in order.
func (l *loader) changesOf(object index.Object, q *ChangeQuery, m *matcher, visit func(*timeline.Change, *report.Change)) {
	defer l.survive(object)
	if !l.named(object, m) {
		return
	}
	s := suspect{object: object}
	if signs := l.screened.Load(); signs != nil {
		s.signs = (*signs)[object[0].Key]
	} else if l.judgeable(object) {
		s.signs = l.screen(object)
	}
	l.reset()
	onlyFindings, teller := m.Rules != nil || m.Severity != "", l.teller(q.Reveal)
	for _, c := range l.judge(s) {
		caused := c.caused(m)
		if !m.object(c.Timeline) {
			continue
		}
		for _, change := range c.Changes {
			if change.Implied || caused[change] == nil && (onlyFindings || !q.Routine && story.Routine(change)) {
				continue
			}
			told := teller.Change(c.Timeline, change, story.Detail{Status: q.Routine, Values: q.Values})
			if passes, _ := m.write(told.Write, told.User); passes {
				told.Findings = caused[change]
				visit(change, &told)
			}
		}
	}
	l.noteFaults(object)
}

// named reports whether an object has the namespace and the name that a filter asks for.
func (l *loader) named(object index.Object, m *matcher) bool {
	if m.Name == "" && m.Namespace == "" {
		return true
	}
	l.reset()
	ref := l.changes(object[:1])[0].Ref
	return (m.Name == "" || ref.Name == m.Name) && (m.Namespace == "" || ref.Namespace == m.Namespace)
}

// Changes hands every change to write, in batches, in no order and from several goroutines at once.
func (s *Scanner) Changes(ctx context.Context, q ChangeQuery, write func([]report.Change) error) error {
	const batchSize = 1024
	m, err := s.compile(q.Filter)
	if err != nil {
		return err
	}
	loaders := s.newLoaders()
	batches := make([][]report.Change, len(loaders))
	err = s.index.Each(ctx, nil, func(worker int, object index.Object) (err error) {
		if q.wants(m, object) {
			loaders[worker].changesOf(object, &q, m, func(_ *timeline.Change, c *report.Change) {
				if batches[worker] = append(batches[worker], *c); len(batches[worker]) == batchSize {
					err = cmp.Or(err, write(batches[worker]))
					batches[worker] = batches[worker][:0]
				}
			})
		}
		return err
	})
	for _, batch := range batches {
		if err == nil && len(batch) > 0 {
			err = write(batch)
		}
	}
	if slices.ContainsFunc(loaders, func(l *loader) bool { return l.blind.failed.Count > 0 }) {
		return errors.New("a bug in lacuna kept some changes from being exported; please report it")
	}
	return err
}

// History returns the changes of the objects that a query names: a list for each name, oldest first.
func (s *Scanner) History(ctx context.Context, q ChangeQuery) ([][]report.Change, error) {
	m, err := s.compile(q.Filter)
	if err != nil {
		return nil, err
	}
	loaders := s.newLoaders()
	found := make([][][]report.Change, len(loaders))
	err = s.index.Each(ctx, nil, func(worker int, object index.Object) error {
		var changes []report.Change
		if m.resource(object) {
			loaders[worker].changesOf(object, &q, m, func(_ *timeline.Change, c *report.Change) { changes = append(changes, *c) })
		}
		if changes != nil {
			found[worker] = append(found[worker], changes)
		}
		return nil
	})
	s.collect(loaders)
	histories := slices.Concat(found...)
	slices.SortFunc(histories, func(a, b []report.Change) int {
		return cmp.Or(strings.Compare(a[0].Namespace, b[0].Namespace), strings.Compare(a[0].Group, b[0].Group), strings.Compare(a[0].Name, b[0].Name))
	})
	return histories, err
}
