package repair

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// A rollout is the upgrade of a Helm release to its corrected chart. Helm's
// record of the manifest is out of any patch's reach, so only that can mend it.
type rollout struct {
	release  finding.Object
	chart    string // the shell variable that names the corrected chart
	from     int    // the first of the plan's steps that are the upgrade's
	upgrades []report.Step
	resumes  []report.Step
}

func (r *rollout) steps() []report.Step {
	return slices.Concat(r.upgrades, r.resumes, []report.Step{{Text: "Never roll back to an older revision of the release: that would bring the fault back, and can lose entries."}})
}

// chartVariable has a name of its own for each release, so that one script cannot upgrade a release to another's chart.
func chartVariable(release *decode.Release) string {
	var name strings.Builder
	for _, r := range release.Name + "/" + release.Namespace {
		switch {
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9':
			name.WriteRune(r)
		case r == '-':
			name.WriteString("_")
		case r == '/':
			name.WriteString("_IN_")
		default:
			fmt.Fprintf(&name, "X%X", r)
		}
	}
	return "CHART_" + name.String()
}

func (j *job) fromHelm() bool { return j.Manifest != nil && j.Manifest.Release != nil }

// repeatedInHelm reports whether an upgrade to a tidied chart would erase the hit's entries.
func (j *job) repeatedInHelm() bool {
	return j.release() != nil && !j.List.Custom && j.repeated(j.Path.Find(j.declared()), j.Entries)
}

// declared returns the release's manifest. Without Helm's record, the object is taken to be what the chart says.
func (j *job) declared() *tree.Node {
	if j.fromHelm() {
		return j.Manifest.Root
	}
	return j.object
}

// release returns the Helm release that manages the object, or nil. Its Secret is often encrypted or
// not logged, and then the object's annotations name it.
func (j *job) release() *decode.Release {
	if j.fromHelm() {
		return j.Manifest.Release.Release
	}
	return decode.ReleaseOf(j.object)
}

// upgrade ends the plan with the upgrades that take a duplicate out of Helm's record.
func (j *job) upgrade() {
	release := j.release()
	if !j.fromHelm() {
		j.say("Helm's record of the release is not in the evidence, so these steps take it that the chart has the duplicate. " +
			"To be sure, add --encryption-config, or the output of kubectl get secret -l owner=helm -o json.")
	}
	r := &rollout{release: finding.Object{Kind: "Helm release", Namespace: release.Namespace, Name: release.Name}, chart: chartVariable(release)}
	helm := func(text string, flags ...string) {
		words := slices.Concat([]string{"helm", "upgrade", "--namespace=" + release.Namespace}, flags, []string{"--", release.Name})
		r.upgrades = append(r.upgrades, report.Step{Text: text, Command: command(words...) + ` "${` + r.chart + `:?}"`})
	}
	// Unlike kubectl rollout pause, this can be run again after a step has failed.
	pause := func(value string) string {
		return command(slices.Concat([]string{"kubectl", "patch"}, j.target(j.At.Object.Get("apiVersion").Text()), []string{"--type=merge", "-p", `{"spec":{"paused":` + value + `}}`})...)
	}
	j.say(fmt.Sprintf("Set %s to the corrected chart, and add your usual flags, such as --values, to each helm command. "+
		"If you correct other duplicates in the chart too, use lacuna repair --all, which guards them all.", r.chart))
	switch {
	case release.ServerSideCapable:
		helm("Upgrade by server-side apply, which replaces the copies in one step. If the pod template changes, a rollout follows.", "--server-side=true", "--force-conflicts")
	case j.object.At("spec", "paused").Text() == "true":
	case j.Kind == "Deployment" && j.declared().At("spec", "paused") == nil: // or else the upgrade would resume it
		j.Steps = append(j.Steps, report.Step{Text: "Pause the rollout, so that no Pod starts without the entry.", Command: pause("true")})
		r.resumes = []report.Step{{Text: "Resume " + j.Name + ", only if both upgrades succeeded. A rollout follows.", Command: pause("null")}}
	default:
		j.say("With Helm 4, one upgrade with --server-side=true is safe: prefer that. With Helm 3 the entry is missing between the two upgrades, " +
			"and this " + j.Kind + " cannot be paused, so run them together.")
	}
	if r.upgrades == nil {
		helm("Upgrade. This erases every copy, which cannot be helped, and tidies Helm's record.")
		helm("Upgrade again, which restores the entry.")
	}
	r.from, j.rollout = len(j.Steps), r
	j.Steps = append(j.Steps, r.steps()...)
}

// Preamble returns the start of a script for some plans. It makes the script
// stop at the first failure, and before any change if a chart has not been named.
func Preamble(plans []Plan) string {
	charts := map[string]bool{}
	for _, plan := range plans {
		if plan.rollout != nil {
			charts[plan.rollout.chart] = true
		}
	}
	lines := []string{"#!/bin/sh", "# Read this first: some steps are yours to do. It acts on kubectl's current context.", "set -e"}
	for _, chart := range slices.Sorted(maps.Keys(charts)) {
		lines = append(lines, `: "${`+chart+`:?set it to the corrected chart}"`)
	}
	return strings.Join(lines, "\n") + "\n\n"
}

// An Upgrade is the steps that take one Helm release to its corrected chart.
type Upgrade struct {
	Release finding.Object
	Steps   []report.Step
}

// Defer takes the upgrades out of several plans, to be run after them all. An
// upgrade acts on a whole release, so it has to wait for every patch and every pause.
func Defer(plans []Plan) (upgrades []Upgrade) {
	var merged []*rollout
	for i := range plans {
		plan := &plans[i]
		if plan.rollout == nil || len(plans) == 1 {
			continue
		}
		plan.Steps = append(plan.Steps[:plan.rollout.from], report.Step{Text: "The release is upgraded at the end of this script."})
		if at := slices.IndexFunc(merged, func(r *rollout) bool { return r.chart == plan.rollout.chart }); at < 0 {
			merged = append(merged, plan.rollout)
		} else if resumes := plan.rollout.resumes; resumes != nil && !slices.Contains(merged[at].resumes, resumes[0]) {
			merged[at].resumes = append(merged[at].resumes, resumes...)
		}
	}
	for _, r := range merged {
		upgrades = append(upgrades, Upgrade{r.release, r.steps()})
	}
	return upgrades
}
