// Package story puts timelines and hits into the plain records that people and
// files get: findings, changes and stories. This is where values are masked,
// and where text is copied out of the evidence so that it outlives it.
package story

import (
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// A Teller tells of one cluster's evidence.
type Teller struct {
	Cluster string
	Place   func(record.Location) record.Place
	Reveal  report.Reveal
}

func objectOf(t *timeline.Timeline) finding.Object {
	return finding.Object{
		Group: strings.Clone(t.APIGroup()), Kind: strings.Clone(t.Kind), Namespace: strings.Clone(t.Namespace),
		Name: strings.Clone(t.Name), UID: strings.Clone(t.UID),
	}
}

func writeOf(c *timeline.Change) finding.Write {
	if c == nil {
		return finding.Write{}
	}
	w := finding.Write{Time: c.When(), Revision: c.Revision, User: strings.Clone(c.User), UserAgent: strings.Clone(c.UserAgent), AuditID: strings.Clone(c.AuditID)}
	switch {
	case c.User == "" && c.AuditID == "":
	case c.Request != nil || c.Response != nil:
		w.Attribution = finding.Logged
	default:
		w.Attribution = finding.Joined
	}
	return w
}

// Finding returns the record of a hit.
func (t Teller) Finding(c *rules.Case, h *rules.Hit) finding.Finding {
	f := finding.Finding{
		Rule: h.Rule.Name, Cause: h.Cause, Severity: h.Severity, Status: h.Status, Cluster: t.Cluster,
		Object: objectOf(c.Timeline), Path: h.Path.String(), Keys: h.Keys(), Message: h.Message,
		Write: writeOf(h.Write), IntroducedBy: strings.Clone(h.IntroducedBy), Via: h.Via,
		Affected: c.Affected(h), Sources: t.sourcesOfHit(h),
	}
	if h.Write != nil && h.Write.Outcome == decode.Unchanged {
		f.Revision = 0 // that is the revision of an earlier write
	}
	f.ID = finding.NewID(f.Rule, f.Object, f.Path)
	if h.Healed != nil && !h.Healed.Gap {
		f.HealedTime, f.HealedRevision = h.Healed.When(), h.Healed.Revision
	}
	if t.Reveal == report.AllValues {
		for _, entry := range h.Entries {
			f.Values = append(f.Values, entry.String())
		}
		if h.Value != nil {
			f.Values = append(f.Values, h.Value.String())
		}
	}
	return f
}

func (t Teller) sourcesOfHit(h *rules.Hit) []finding.Source {
	sources := t.sources("write", h.Write)
	if h.At != h.Write {
		sources = append(sources, t.sources("state", h.At)...)
	}
	if h.At.Witness.Form == record.Object && len(sources) > 0 {
		sources[0].Line += int64(h.Path.Nearest(h.At.Object).Line(h.At.Object))
	}
	if !h.Latent() && h.Status != finding.Refused && !h.At.Implied && h.At.Prior != h.Fault {
		sources = append(sources, t.sources("before", h.At.Prior)...)
	}
	if h.Fault != h.At {
		sources = append(sources, t.sources("fault", h.Fault)...)
	}
	if m := h.At.Manifest; m != nil && m.Release != nil {
		sources = append(sources, t.source("manifest", m.Release.Witness, m.Release.Revision))
	}
	return append(sources, t.sources("healed", h.Healed)...)
}

func (t Teller) sources(role string, c *timeline.Change) []finding.Source {
	if c == nil {
		return nil
	}
	sources := []finding.Source{t.source(role, c.Witness, c.Revision)}
	for _, witness := range c.Others {
		sources = append(sources, t.source(role, witness, c.Revision))
	}
	return sources
}

func (t Teller) source(role string, witness decode.Witness, revision int64) finding.Source {
	place := t.Place(witness.Location)
	return finding.Source{Role: role, File: place.File, Line: place.Line, Revision: revision, Recovered: witness.Recovered}
}
