package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// withinPod returns the part of a path that lies in a pod spec of an object.
func withinPod(c *timeline.Change, path diff.Path) (rest diff.Path, ok bool) {
	if !c.Custom() {
		pod := schema.PodSpecPath(c.Type)
		rest, ok = path.Under(pod...)
		return rest, ok && pod != nil
	}
	for i := range path {
		if path[:i].Find(c.Object).Get("containers") != nil {
			return path[i:], true
		}
	}
	return nil, false
}

// podSpecOf returns the pod spec that a dependent was made with, or nil.
func podSpecOf(d Dependent) *tree.Node {
	switch {
	case d.Last == nil:
		return nil
	case d.Kind == "ControllerRevision":
		return d.Last.Object.At("data", "spec", "template", "spec")
	case schema.PodSpecPath(d.Last.Type) == nil:
		return nil
	}
	return d.Last.Object.At(schema.PodSpecPath(d.Last.Type)...)
}

// A template is the value at one path in a copy of the object's pod template.
type template struct {
	change *timeline.Change
	value  *tree.Node
}

// olderTemplates returns what the object's children, made before a version of it, hold at a path. The newest is first.
func (c *Case) olderTemplates(at *timeline.Change, path diff.Path) (templates []template) {
	rest, ok := withinPod(at, path)
	if !ok {
		return nil
	}
	for _, d := range c.Dependents() {
		if pod := podSpecOf(d); pod != nil && d.Owner == c.Timeline && (!born(d).After(at.Moment()) || at.Prior == nil) {
			templates = append(templates, template{d.Last, rest.Find(pod)})
		}
	}
	// A rollback makes an old template the newest again, and only its rollout number says so.
	slices.SortStableFunc(templates, func(a, b template) int {
		return cmp.Or(cmp.Compare(rollout(b.change.Object), rollout(a.change.Object)), cmp.Compare(b.change.Created, a.change.Created))
	})
	return templates
}

func rollout(object *tree.Node) int64 {
	return max(object.Get("revision").Int(), object.At("metadata", "annotations", "deployment.kubernetes.io/revision").Int())
}

// born returns when a dependent was created or, failing that, first seen.
func born(d Dependent) timeline.Moment {
	first := d.Changes[0]
	if d.Last != nil && d.Last.Created != 0 {
		return timeline.Moment{Revision: d.Last.Created, Time: first.Time}
	}
	return first.Moment()
}

// Affected returns the dependents that were made with a hit's damage.
func (c *Case) Affected(h *Hit) []finding.Affected {
	affected := []finding.Affected{}
	rest, ok := withinPod(h.At, h.Path)
	if !ok || h.damaged == nil || h.ManifestOnly || h.Cause == SchemaPruning {
		return affected
	}
	// An absence counts only in what was made during the loss: older children never had the entry.
	since := timeline.Moment{}
	if h.Write != nil {
		since = timeline.Moment{Revision: h.Write.Revision, Time: h.Write.Received}
	} else if h.Fault != nil && h.Fault != h.At {
		since = timeline.Moment{Revision: cmp.Or(h.Fault.Created, h.Fault.Revision), Time: h.Fault.Received}
	}
	dependents := c.Dependents()
	damaged := map[*timeline.Timeline]bool{}
	for _, d := range slices.Backward(dependents) {
		pod := podSpecOf(d)
		if pod == nil || d.Kind == "ControllerRevision" || !h.Shows(pod, rest) {
			continue
		}
		// An old ReplicaSet comes back into use when the damaged template equals it.
		during := !since.After(born(d)) && (h.Healed == nil || !born(d).After(h.Healed.Moment()))
		if h.Latent() || during || damaged[d.Timeline] {
			damaged[d.Timeline], damaged[d.Owner] = true, true
			affected = append(affected, finding.Affected{Kind: strings.Clone(d.Kind), Name: strings.Clone(d.Name), Owner: d.Owner.Kind + "/" + d.Owner.Name, Stage: StageOf(d.Timeline), Deleted: d.Deleted})
		}
	}
	slices.Reverse(affected)
	return affected
}

// StageOf returns how far an object got towards running.
func StageOf(d *timeline.Timeline) finding.Stage {
	stage := finding.Created
	for _, change := range d.Changes {
		switch phase := change.Object.At("status", "phase").Text(); {
		case d.Kind != "Pod":
		case phase == "Running" || phase == "Succeeded":
			return finding.Running
		case !change.Object.At("spec", "nodeName").Blank() || change.Subresource == "binding" && change.Accepted():
			stage = finding.Scheduled
		}
	}
	return stage
}
