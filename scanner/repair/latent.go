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
	case j.Via != "":
		j.say(fmt.Sprintf("No patch would last, because the mutating %s adds %s beside the entry that is there. Have it skip a key that %s already has. "+
			"Then remove its copy with a JSON patch, and not by an apply, which would erase both.", j.Via, keys, j.Path.Field()))
	case j.repeatedInHelm():
		j.keepOne(keys, j.Entries)
		j.upgrade()
	case refersBack(j.List, diff.All(j.Path.Find(j.object)), j.Entries):
		j.keepOne(keys, j.Entries)
		j.say("No patch is offered, because it would change what those references mean. Send the corrected source with kubectl apply --server-side --force-conflicts " +
			"(Kubernetes 1.31 or later), or with kubectl replace --save-config, which also resets what the source leaves out, such as replicas.")
	default:
		j.keepOne(keys, j.Entries)
		p, current := j.newPatch(), j.Path.Find(j.object)
		p.setList(j.Path, withoutTwins(j.List, diff.All(current), j.Entries))
		j.tidyRecord(p, func(declared []*tree.Node) []*tree.Node { return withoutTwins(j.List, declared, j.Entries) })
		purpose := "Remove the extra copies."
		if !j.repeated(current, j.Entries) {
			purpose = "Remove the extra copies from kubectl's record of the manifest."
		} else if j.repeated(j.Path.Find(j.lastApplied(j.object)), j.Entries) {
			purpose = "Remove the extra copies from the object and from kubectl's record of the manifest, in one step."
		}
		j.send(purpose, p)
		j.say("Apply the corrected source, and never the old one again, which can bring back the copy that was removed in place of the one that was kept.")
	}
}

// repeated reports whether a list has any of some entries more than once.
func (j *job) repeated(list *tree.Node, twins []*tree.Node) bool {
	return len(withoutTwins(j.List, diff.All(list), twins)) < len(list.Entries())
}

// keepOne says how to take twins out of the source without changing what they do.
func (j *job) keepOne(keys string, twins []*tree.Node) {
	text := fmt.Sprintf("In %s, keep only the last entry for %s in %s", j.source(), keys, j.Path)
	names := map[string]string{}
	renamed := func(twin *tree.Node) bool {
		identity, name := diff.Identity(j.List, twin), twin.Get("name").Text()
		earlier, repeated := names[identity]
		names[identity] = name
		return repeated && earlier != name
	}
	switch {
	case slices.ContainsFunc(j.List.Entry().Fields, func(f *schema.Field) bool { return accumulates(j.List, f.Name) }):
		text += ", with the values of the others added to it"
	case refersBack(j.List, diff.All(j.Manifest.Find(j.Path)), twins) || refersBack(j.List, diff.All(j.Path.Find(j.object)), twins):
		text += ", and write out each $(...) that refers to an earlier copy"
	case slices.ContainsFunc(twins, renamed):
		text += ". The copies have different names, so first change whatever refers to the others by name"
	}
	if !j.List.Custom { // a custom resource's list is replaced whole
		text += ". Do not apply that yet, since the apply would erase every copy"
	}
	j.say(text + ".")
}

// refersBack reports whether a value reads, as $(NAME), a twin that is not the last of its name.
func refersBack(list *schema.Type, entries, twins []*tree.Node) bool {
	repeated, defined, read := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, twin := range twins {
		repeated[diff.Identity(list, twin)] = true
	}
	for _, entry := range entries {
		for _, reference := range strings.Split(entry.Get("value").Text(), "$(")[1:] {
			name, _, _ := strings.Cut(reference, ")")
			read[name] = defined[name]
		}
		if name := entry.Get("name").Text(); repeated[diff.Identity(list, entry)] {
			if defined[name] = true; read[name] {
				return true
			}
		}
	}
	return false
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
	p.setList(j.Path, keyed(diff.All(j.Path.Find(j.object))))
	j.tidyRecord(p, keyed)
	j.send("Remove the empty entries.", p)
	if j.fromHelm() && !j.List.Custom {
		j.say("Helm's record still has them, so an ordinary upgrade fails. Upgrade once with --server-side=true --force-conflicts (Helm 4), " +
			"or with --force (Helm 3), which replaces every object of the release and so resets what the chart leaves out, such as replicas.")
	}
}
