package scanner

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A trial is a case, and what the rules found in it.
type trial struct {
	*rules.Case
	key  index.Key
	hits []rules.Hit
	// template is the workload that the object is a copy of, if the evidence does not show it.
	template *decode.Owner
}

// judge runs the rules on each object that has had a name.
func (l *loader) judge(s suspect) (trials []trial) {
	for _, t := range l.timelines(s.object) {
		c := trial{Case: &rules.Case{Timeline: t, NoWebhooks: l.noWebhooks()}, key: s.object[0].Key}
		c.Dependents = sync.OnceValue(func() []rules.Dependent { return l.dependents(t, c.key, 0) })
		if owner, ok := controllerOf(t); ok && owner.Copies() {
			c.template = &owner
		}
		switch {
		case s.signs == 0 || c.template != nil && l.index.Lookup(index.KeyOf(c.template.Ref)).Any(index.Shows):
		case c.template != nil: // only what it inherited is of interest
			c.hits = slices.DeleteFunc(rules.Judge(c.Case, s.signs), func(h rules.Hit) bool { return !h.Latent() })
		default:
			c.hits = rules.Judge(c.Case, s.signs)
		}
		for _, change := range t.Changes {
			if change.Ambiguous {
				l.blind.ambiguous.Add(change.Witness.Location)
			}
		}
		trials = append(trials, c)
	}
	return trials
}

func controllerOf(t *timeline.Timeline) (decode.Owner, bool) {
	if t.Last == nil {
		return decode.ControllerOf(t.Changes[0].Request, t.Namespace)
	}
	return decode.ControllerOf(t.Last.Object, t.Namespace)
}

func (s *Scanner) noWebhooks() bool {
	whole := false
	for i, input := range s.inputs {
		whole = whole || input.Whole && s.index.Counts[i].Namespaces
	}
	return whole && s.index.Resources[index.ResourceOf(decode.Ref{Resource: "mutatingwebhookconfigurations"})] == nil
}

// maxGenerations is deeper than any real chain of owners, and ends a circular one.
const maxGenerations = 4

// dependents returns what an object controls, each after its owner.
func (l *loader) dependents(owner *timeline.Timeline, key index.Key, generation int) (all []rules.Dependent) {
	if generation == maxGenerations {
		return nil
	}
	var children []*timeline.Timeline
	for _, child := range l.index.Children(key) {
		for _, t := range l.timelines(l.index.Lookup(child)) {
			if o, ok := controllerOf(t); ok && t.Last != nil && o.Name == owner.Name && (o.UID == owner.UID || owner.UID == "") {
				children = append(children, t)
			}
		}
	}
	slices.SortStableFunc(children, func(a, b *timeline.Timeline) int {
		return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
	})
	for _, t := range children {
		all = append(append(all, rules.Dependent{Timeline: t, Owner: owner}), l.dependents(t, index.KeyOf(t.Ref), generation+1)...)
	}
	return all
}
