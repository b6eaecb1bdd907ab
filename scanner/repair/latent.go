package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

func (j *job) duplicate() {
	keys := strings.Join(j.Keys(), ", ")
	switch {
	case (diff.Fault{List: j.List, Entries: j.Entries}).Valid():
		j.say("These entries are valid as they are. Change them only by server-side apply (kubectl apply --server-side, or Helm 4) or by a JSON patch: " +
			"a client-side apply matches them by " + j.List.Keys[0].Name + " alone.")
	case j.Status == finding.Refused || j.At.Unapplied():
		j.say(fmt.Sprintf("In the source, keep only the last entry for %s in %s. If the duplicate has been applied before, scan the cluster too.", keys, j.Path))
	case j.Path[0].Field == "status":
		j.say("No patch can mend it, because a controller writes the status. Upgrade the API server to 1.31 or later, or change the object with a patch in place of a server-side apply.")
	case j.Manifest != nil && j.Manifest.Release != nil && !j.List.Custom && j.repeated(j.Manifest.Root):
		j.duplicateInHelm(keys)
	default:
		j.say(fmt.Sprintf("In %s, keep one entry for %s in %s: %s. Do not apply that yet, since the apply would erase every copy.", j.source(), keys, j.Path, survivor(j.List)))
		p := j.newPatch()
		p.setList(j.Path, j.List, withoutTwins(j.List, diff.All(j.Path.Find(j.object)), j.Entries))
		j.tidyRecord(p, func(declared []*tree.Node) []*tree.Node { return withoutTwins(j.List, declared, j.Entries) })
		purpose := "Remove the extra copies."
		if j.repeated(j.lastApplied(j.object)) {
			purpose = "Remove the extra copies from the object and from kubectl's record of the manifest, in one step."
		}
		j.send(purpose, p)
		j.say("Apply the corrected source. Never apply the old one again: that would leave only the first copy.")
	}
}

func (j *job) repeated(object *tree.Node) bool {
	entries := diff.All(j.Path.Find(object))
	return len(withoutTwins(j.List, entries, j.Entries)) < len(entries)
}

func survivor(list *schema.Type) string {
	if slices.ContainsFunc(list.Entry().Fields, func(f *schema.Field) bool { return accumulates(list, f.Name) }) {
		return "the last, with the values of the others added to it"
	}
	return "the last, which is the one that wins today"
}

// accumulates reports whether twins all take effect through a list of names, as the hostnames of two host aliases do.
func accumulates(list *schema.Type, member string) bool {
	t := list.Entry().Member(member)
	return !list.Custom && len(list.Entry().Fields) == len(list.Keys)+1 && t != nil && t.Shape == schema.List
}

// withoutTwins keeps the last entry of each identity that one of the twins has.
func withoutTwins(list *schema.Type, entries, twins []*tree.Node) []*tree.Node {
	groups := map[string][]*tree.Node{}
	for _, twin := range twins {
		groups[diff.Identity(list, twin)] = []*tree.Node{}
	}
	for _, entry := range entries {
		if identity := diff.Identity(list, entry); groups[identity] != nil {
			groups[identity] = append(groups[identity], entry)
		}
	}
	var kept []*tree.Node
	for _, entry := range entries {
		if group := groups[diff.Identity(list, entry)]; len(group) == 0 {
			kept = append(kept, entry)
		} else if entry == group[len(group)-1] {
			kept = append(kept, gathered(list, group))
		}
	}
	return kept
}

// gathered returns the last of some twins, with what the others add to it.
func gathered(list *schema.Type, twins []*tree.Node) *tree.Node {
	last := twins[len(twins)-1]
	for _, f := range list.Entry().Fields {
		if !accumulates(list, f.Name) {
			continue
		}
		var all []*tree.Node
		for _, twin := range twins {
			all = append(all, diff.Missing(f.Type, diff.All(twin.Get(f.Name)), listOf(all))...)
		}
		if len(all) > len(last.Get(f.Name).Entries()) {
			last = last.With(listOf(all), f.Name)
		}
	}
	return last
}

// duplicateInHelm plans round Helm's record of the manifest, which no patch to the object can reach.
func (j *job) duplicateInHelm(keys string) {
	release := j.Manifest.Release
	upgrade := func(text string, flags ...string) {
		j.run(text, append([]string{"helm", "upgrade", "--namespace=" + release.Namespace}, append(flags, "--", release.Name)...)...)
		j.Steps[len(j.Steps)-1].Command += ` "${CHART:?set CHART to the corrected chart}"`
	}
	j.say(fmt.Sprintf("In %s, keep one entry for %s in %s: %s. Set CHART to the corrected chart, and add your usual flags to the commands below.",
		j.source(), keys, j.Path, survivor(j.List)))
	const first, second = "Upgrade. This erases every copy, which cannot be helped, and tidies Helm's record.", "Upgrade again, which restores the entry."
	switch target := j.target(j.At.Object.Get("apiVersion").Text()); {
	case release.ServerSideCapable:
		upgrade("Upgrade by server-side apply, which replaces the copies in one step. A rollout follows.", "--server-side=true", "--force-conflicts")
	case j.Kind == "Deployment":
		j.run("Pause the rollout, so that no Pod starts without the entry.", append([]string{"kubectl", "rollout", "pause"}, target...)...)
		upgrade(first)
		upgrade(second)
		j.run("Resume. A rollout follows.", append([]string{"kubectl", "rollout", "resume"}, target...)...)
	default:
		j.say("With Helm 4, one upgrade with --server-side=true is safe: prefer that. With Helm 3 the entry is missing between the next two steps, " +
			"and a " + j.Kind + " cannot be paused, so run them together.")
		upgrade(first)
		upgrade(second)
	}
	j.say("Never roll back to an older revision of the release: that would leave only the first copy.")
}

func (j *job) missingKey() {
	j.say(fmt.Sprintf("In %s, give each entry of %s its %s, or remove it. If kustomize patches the list, compare its output with the base: it drops the entries that have keys.",
		j.source(), j.Path, j.List.Keys[0].Name))
	if j.Status == finding.Refused || j.At.Unapplied() {
		return
	}
	if slices.ContainsFunc(j.Entries, func(entry *tree.Node) bool { return !diff.Empty(entry, j.List.Entry(), false) }) {
		j.say("No patch is offered, because only you know the missing key. A client-side apply fails on this list, so send the corrected source with kubectl replace --save-config, " +
			"or with a server-side apply once a JSON patch has set the key.")
		return
	}
	keyed := func(entries []*tree.Node) []*tree.Node {
		return slices.DeleteFunc(entries, func(entry *tree.Node) bool { return diff.Keyless(j.List, entry) })
	}
	p := j.newPatch()
	p.setList(j.Path, j.List, keyed(diff.All(j.Path.Find(j.object))))
	j.tidyRecord(p, keyed)
	j.send("Remove the empty entries.", p)
}
