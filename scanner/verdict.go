package scanner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
	"github.com/lacuna-k8s/lacuna/scanner/story"
)

// A verdict is a finding, with what is needed to merge it with others.
type verdict struct {
	finding.Finding
	key    index.Key
	latent bool
	// lifted is the same for the findings that copies of one unseen template give.
	lifted string
}

func compareVerdicts(a, b verdict) int {
	if c := finding.Compare(&a.Finding, &b.Finding); c != 0 {
		return c
	}
	return cmp.Or(
		slices.CompareFunc(a.Affected, b.Affected, func(a, b finding.Affected) int { return strings.Compare(a.Name, b.Name) }),
		slices.CompareFunc(a.Sources, b.Sources, func(a, b finding.Source) int {
			return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
		}))
}

func (s *Scanner) teller(reveal report.Reveal) story.Teller {
	return story.Teller{Cluster: s.options.Cluster, Place: s.index.Place, Reveal: reveal}
}

func (s *Scanner) verdict(c trial, h *rules.Hit, reveal report.Reveal) verdict {
	v := verdict{Finding: s.teller(reveal).Finding(c.Case, h), key: c.key, latent: h.Latent()}
	if c.template != nil {
		v.lift(c, h)
	}
	return v
}

// lift moves a finding from a copy to the workload that it was made from, which the evidence names but does not show.
func (v *verdict) lift(c trial, h *rules.Hit) {
	own := schema.PodSpecPath(h.At.Type)
	rest, ok := h.Path.Under(own...)
	if !ok || own == nil {
		return
	}
	owner := c.template
	if v.Status != finding.Refused {
		self := finding.Affected{Kind: v.Kind, Name: v.Name, Owner: owner.Kind + "/" + owner.Name, Stage: rules.StageOf(c.Timeline), Deleted: c.Deleted}
		v.Affected = slices.Insert(v.Affected, 0, self)
	}
	if c.Last != nil && c.Last.Object.At("spec", "replicas").Text() == "0" {
		v.Severity = finding.Info // an old template, kept for rollbacks
	}
	v.Message = "Seen in its " + v.Kind + ": " + v.Message
	v.Object = finding.Object{Group: owner.APIGroup(), Kind: strings.Clone(owner.Kind), Namespace: v.Namespace, Name: strings.Clone(owner.Name), UID: strings.Clone(owner.UID)}
	v.Path = diff.Fields(schema.PodSpecPath(schema.KindNamed(owner.Kind).Type)...).To(rest...).String()
	v.ID, v.Write = finding.NewID(v.Rule, v.Object, v.Path), finding.Write{} // the controller is no culprit
	v.lifted = strings.Join(append([]string{v.ID, v.UID}, v.Keys...), "\x00")
}
