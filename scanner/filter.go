package scanner

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A Filter chooses findings, changes or objects. Its zero value chooses all.
type Filter struct {
	Namespace string
	Labels    labels.Selector // matched against an object's newest version
	Kinds     []string        // by any name that kubectl takes
	Name      string
	// KindsOptional lets a kind be one that this cluster does not have.
	KindsOptional bool

	Rules    []string
	Severity finding.Severity // the least
	// Actors are matched against the writer and, in a finding, whoever introduced the fault.
	Actors       []string
	Since, Until time.Time
}

type matcher struct {
	Filter
	resources map[index.Resource]bool // nil for all
	kinds     map[[2]string]bool      // the same, by group and kind
	notes     []report.Note
}

func (s *Scanner) compile(f Filter) (*matcher, error) {
	m := &matcher{Filter: f}
	if len(f.Kinds) > 0 {
		m.resources, m.kinds = map[index.Resource]bool{}, map[[2]string]bool{}
	}
	for _, name := range f.Kinds {
		types, err := s.resolve(name)
		if err != nil && !f.KindsOptional {
			return nil, err
		}
		if err != nil {
			m.notes = append(m.notes, report.Note{Topic: "unknown-type", Count: 1, Text: err.Error()})
		}
		for _, t := range types {
			m.resources[index.ResourceOf(t.Ref)], m.kinds[[2]string{t.APIGroup(), t.kind}] = true, true
		}
	}
	return m, nil
}

func (m *matcher) resource(object index.Object) bool {
	return m.resources == nil || m.resources[object[0].Resource]
}

func (m *matcher) object(t *timeline.Timeline) bool {
	if m.Namespace != "" && t.Namespace != m.Namespace || m.Name != "" && t.Name != m.Name {
		return false
	}
	if m.Labels == nil {
		return true
	}
	object := t.Changes[0].Request
	if t.Last != nil {
		object = t.Last.Object
	}
	return m.labelled(object)
}

func (m *matcher) labelled(object *tree.Node) bool {
	set := labels.Set{}
	for _, label := range object.At("metadata", "labels").Members() {
		set[label.Name] = label.Text()
	}
	return m.Labels == nil || m.Labels.Matches(set)
}

func (m *matcher) finding(f *finding.Finding) bool {
	return (m.kinds == nil || m.kinds[[2]string{f.Group, f.Kind}]) && (m.Rules == nil || slices.Contains(m.Rules, f.Rule)) &&
		(m.Severity == "" || f.Severity.AtLeast(m.Severity))
}

// write reports whether a write passes, and whether it fails only because its user or time is unknown.
func (m *matcher) write(w finding.Write, introducedBy string) (passes, unknown bool) {
	timed := !m.Since.IsZero() || !m.Until.IsZero()
	actor := m.Actors == nil || slices.Contains(m.Actors, w.User) || slices.Contains(m.Actors, introducedBy)
	inTime := !timed || !w.Time.IsZero() && !w.Time.Before(m.Since) && (m.Until.IsZero() || !w.Time.After(m.Until))
	passes = actor && inTime
	return passes, !passes && (actor || w.User == "") && (inTime || w.Time.IsZero())
}

// apply filters a report's findings. It says how many it left out, and how many
// were left out before, so that an empty list does not read as a clean cluster.
func (m *matcher) apply(r *report.Report, before int) {
	var undecided int64
	all := before + len(r.Findings)
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		passes, unknown := m.write(f.Write, f.IntroducedBy)
		if unknown && m.finding(&f) {
			undecided++
		}
		return !passes || !m.finding(&f)
	})
	r.Coverage.Notes = append(r.Coverage.Notes, m.notes...)
	if hidden := int64(all - len(r.Findings)); hidden > 0 {
		r.Coverage.Notes = append(r.Coverage.Notes, report.Note{Topic: "filtered", Count: hidden, Text: fmt.Sprintf("Findings that the filters left out: %d.", hidden)})
	}
	if undecided > 0 {
		r.Coverage.Notes = append(r.Coverage.Notes, report.Note{Topic: "filtered-unknown", Count: undecided,
			Text: fmt.Sprintf("Of those, the ones left out only because their user or time is unknown: %d.", undecided)})
	}
}
