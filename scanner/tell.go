package scanner

import (
	"context"
	"fmt"
	"slices"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/repair"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A rehearing is an object judged again, so that its findings can be tied to their hits.
type rehearing struct {
	trial
	findings []finding.Finding // of each hit
	planner  *repair.Planner
}

func (s *Scanner) originOf(f *finding.Finding) index.Key {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.origins[origin{f.ID, f.UID}]
}

func (l *loader) rehear(key index.Key) (rehearings []rehearing) {
	object := l.index.Lookup(key)
	if object == nil {
		return nil
	}
	for _, c := range l.judge(suspect{object, rules.AllSigns}) {
		r := rehearing{trial: c, planner: repair.NewPlanner(c.Case)}
		for i := range c.hits {
			r.findings = append(r.findings, l.verdict(c, &c.hits[i], report.NoValues).Finding)
		}
		rehearings = append(rehearings, r)
	}
	return rehearings
}

func locate(rehearings []rehearing, f *finding.Finding) (*rehearing, *rules.Hit, error) {
	for i := range rehearings {
		r := &rehearings[i]
		if at := slices.IndexFunc(r.findings, func(other finding.Finding) bool {
			return finding.Compare(&other, f) == 0 && slices.Equal(other.Sources, f.Sources)
		}); at >= 0 {
			return r, &r.hits[at], nil
		}
	}
	return nil, nil, fmt.Errorf("finding %s is not one of this scan's", f.ID)
}

func (r *rehearing) plan(h *rules.Hit) repair.Plan {
	if r.template != nil {
		return repair.Plan{Steps: []report.Step{{Text: "The evidence shows only the copies of this template, so no patch is offered. Scan a snapshot, or the output of kubectl get -o yaml, that holds the " + r.template.Kind + "."}}}
	}
	return r.planner.Plan(h)
}

// Story returns all that is known of one finding of the last scan.
func (s *Scanner) Story(ctx context.Context, f *finding.Finding, reveal report.Reveal) (story *report.Story, err error) {
	err = s.index.Parallel(ctx, 1, func(int, int) error {
		r, h, err := locate(s.newLoader().rehear(s.originOf(f)), f)
		if err == nil {
			story = s.teller(reveal).Story(f, r.Case, h, r.plan(h), r.caused(nil))
		}
		return err
	})
	return story, err
}

// Repairs returns the plans for some findings of the last scan, to be carried out in that order.
func (s *Scanner) Repairs(ctx context.Context, findings []finding.Finding) ([]repair.Plan, error) {
	byObject, keys := map[index.Key][]int{}, []index.Key{}
	for i := range findings {
		key := s.originOf(&findings[i])
		if byObject[key] = append(byObject[key], i); len(byObject[key]) == 1 {
			keys = append(keys, key)
		}
	}
	plans := make([]repair.Plan, len(findings))
	return plans, s.index.Parallel(ctx, len(keys), func(_, k int) error {
		rehearings := s.newLoader().rehear(keys[k])
		for _, i := range byObject[keys[k]] {
			r, h, err := locate(rehearings, &findings[i])
			if err != nil {
				return err
			}
			plans[i] = r.plan(h)
		}
		return nil
	})
}

// caused returns the IDs of the findings that each write caused, of those that a matcher, if any, takes.
func (c trial) caused(m *matcher) (ids map[*timeline.Change][]string) {
	object := finding.Object{Group: c.APIGroup(), Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}
	for i := range c.hits {
		h := &c.hits[i]
		if h.Write == nil || c.template != nil || m != nil && !m.finding(&finding.Finding{Object: object, Rule: h.Rule.Name, Severity: h.Severity}) {
			continue
		}
		if ids == nil {
			ids = map[*timeline.Change][]string{}
		}
		if id := finding.NewID(h.Rule.Name, object, h.Path.String()); !slices.Contains(ids[h.Write], id) {
			ids[h.Write] = append(ids[h.Write], id)
		}
	}
	return ids
}
