// Package repair says how to mend what a rule found. It contacts no cluster.
//
// The obvious mend is often the very step that loses data: tidy a duplicate out
// of a manifest and apply, and both copies go. So a plan mends the applier's
// record of the manifest together with the object, in one JSON Patch, and that
// patch first tests that the object is still as the evidence last saw it.
package repair

import (
	"bytes"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
)

// A Plan is the way to mend one finding.
type Plan struct {
	Steps []report.Step
	// Patch is the JSON Patch that one of the steps sends; nil if no patch can mend the finding.
	Patch []byte

	patchStep int
	rollout   *rollout // the Helm upgrade with which the steps end; may be nil
}

// WithoutValues returns the steps, with the command that prints them in place of the one that carries values.
func (p Plan) WithoutValues(id string) []report.Step {
	steps := slices.Clone(p.Steps)
	steps[p.patchStep].Command = "lacuna repair " + id + " EVIDENCE..."
	return steps
}

// Combined returns the patches of several plans for one object as one, or nil if they have none.
func Combined(plans []Plan) []byte {
	var operations [][]byte
	for _, plan := range plans {
		if plan.Patch != nil {
			operations = append(operations, plan.Patch[1:len(plan.Patch)-1])
		}
	}
	if operations == nil {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(operations, []byte(",")), []byte("]"))
}

// Order moves the repairs of volumes to the front, since the server refuses a mount without its volume.
func Order(findings []finding.Finding) {
	rank := func(f finding.Finding) int {
		if strings.HasSuffix(f.Path, ".volumes") {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(findings, func(a, b finding.Finding) int { return rank(a) - rank(b) })
}

// A Planner plans the repairs of one object. Each plan expects the ones before it to have been carried out.
type Planner struct {
	*rules.Case
	object *tree.Node // as the plans so far leave it
	reader tree.Reader
}

// NewPlanner returns a planner for a case.
func NewPlanner(c *rules.Case) *Planner {
	p := &Planner{Case: c}
	if c.Last != nil {
		p.object = c.Last.Object
	}
	return p
}

// A job is the planning of one repair.
type job struct {
	*Planner
	*rules.Hit
	Plan
}

// Plan returns the repair of a hit.
func (p *Planner) Plan(h *rules.Hit) Plan {
	j := &job{Planner: p, Hit: h}
	switch {
	case h.Status == finding.Healed:
		j.say("There is nothing to repair: a later write put it right.")
	case h.Status == finding.Deleted:
		j.say("There is nothing to repair: the object has been deleted. Check its source before it is created again.")
	case h.Rule == rules.DuplicateKey:
		j.duplicate()
	case h.Rule == rules.MissingKey:
		j.missingKey()
	case h.Rule == rules.EntryErased:
		j.erased()
	case h.Rule == rules.NullDropped:
		j.droppedNull()
	case h.Rule == rules.NullInjected:
		j.injectedNull()
	default:
		j.droppedField()
	}
	return j.Plan
}

func (j *job) say(text string) { j.Steps = append(j.Steps, report.Step{Text: text}) }

// source names the place where the object is declared.
func (j *job) source() string {
	switch {
	case j.release() != nil:
		return "the chart or the values of Helm release " + j.release().Name
	case j.Manifest == nil:
		return "whatever writes this object"
	}
	return "the manifest"
}

// send adds the step that patches the object, or says why there is none.
func (j *job) send(purpose string, p *patch) {
	_, inPod := j.Path.Under(schema.PodSpecPath(j.At.Type)...)
	inPod = inPod && !j.Custom() && schema.PodSpecPath(j.At.Type) != nil
	switch {
	case j.At.Unapplied():
	case p.blocked:
		j.say("No patch is offered, because the evidence does not show the object as it now is. Apply the corrected source, and scan a newer snapshot.")
	case p.changes == 0:
		j.say("The object itself needs no patch: it is right already, or will be after the steps above.")
	case inPod && (j.Kind == "Pod" || j.Kind == "Job") && !j.ManifestOnly:
		j.say("No patch can mend it, because this part of a " + j.Kind + " cannot be changed. Delete the " + j.Kind + " and create it again from the corrected source.")
	default:
		if inPod && !tree.Equal(j.object.Get("spec"), p.result.Get("spec")) && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, j.Kind) {
			purpose += " This changes the pod template, so a rollout follows."
		}
		j.Patch, j.patchStep = p.encode(), len(j.Steps)
		j.Steps = append(j.Steps, report.Step{Text: purpose + " The patch is refused if that part of the object has changed since the evidence ended.", Command: j.kubectlPatch(p)})
		j.object = p.result
	}
}

// lastApplied returns kubectl's record of the manifest, as the plans so far leave it, or nil.
func (p *Planner) lastApplied(object *tree.Node) *tree.Node {
	return decode.Manifest(decode.LastApplied(object), p.Kind, p.Name, &p.reader)
}
