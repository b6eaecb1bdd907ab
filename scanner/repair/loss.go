package repair

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
)

func (j *job) erased() {
	what := "the lost entries"
	if keys := j.Keys(); len(keys) > 0 {
		what = strings.Join(keys, ", ")
	}
	switch j.Cause {
	case rules.KeyCollision:
		j.collision(what)
		return
	case rules.DuplicateDelete:
		j.say(fmt.Sprintf("Check that %s has %s exactly once in %s.", j.source(), what, j.Path))
	case rules.StaleUpdate:
		j.say(fmt.Sprintf("Add %s to the file that the update came from, and apply that file from now on in place of replacing the object.", what))
	case rules.ApplyOwnership:
		j.say(fmt.Sprintf("Have one field manager declare all of %s, the lost entries included, and take the list out of the others' manifests. Its next apply may need --force-conflicts.", j.Path))
	case rules.ListReplaced:
		j.say(fmt.Sprintf("Have whatever made this write send all of %s, or append with a JSON patch whose path ends in /-. If a manifest declares the list, add %s to it.", j.Path, what))
	default:
		if j.Severity != finding.Info {
			j.say("No patch can mend it, because what dropped the entries would drop them again. Change the mutating webhook or the server's settings, then apply the source again.")
			return
		}
		j.say(fmt.Sprintf("If %s was removed on purpose, take it out of %s and stop here.", what, j.source()))
	}
	j.restore()
	if j.Cause == rules.DuplicateDelete && j.repeatedInHelm() {
		j.upgrade()
	}
}

// restore puts the hit's entries back, each after the entry that it used to follow.
func (j *job) restore() {
	reference := j.At.Manifest.Find(j.Path)
	if !j.Declared && j.At.Prior != nil && j.Cause != rules.DuplicateField {
		reference = j.Path.Find(j.At.Prior.Object)
	}
	lost := j.Entries
	if j.Cause == rules.DuplicateDelete {
		if reference == nil {
			j.say("No patch is offered, because the evidence holds only the key of the entry. Apply the source again, which restores it.")
			return
		}
		lost = withoutTwins(j.List, lost, lost)
	}
	p := j.newPatch()
	current := j.Path.Find(j.object)
	p.setList(j.Path, j.named(j.inserted(diff.All(current), diff.MissingBeside(j.List, lost, j.Path.Find(j.At.Object), current), reference)))
	if j.Cause == rules.DuplicateDelete {
		j.tidyRecord(p, func(declared []*tree.Node) []*tree.Node { return withoutTwins(j.List, declared, j.Entries) })
	}
	j.send("Restore the entries.", p)
}

// inserted returns a list with more entries. Order matters: an env value can refer to the ones before it.
func (j *job) inserted(list, entries []*tree.Node, reference *tree.Node) []*tree.Node {
	rank := map[string]int{}
	for i, entry := range diff.All(reference) {
		rank[diff.Identity(j.List, entry)] = i + 1
	}
	// An entry that came later was meant to be appended, so it stays as near the end as it can.
	places, next := make([]int, len(list)), math.MaxInt
	for i, entry := range slices.Backward(list) {
		next = cmp.Or(rank[diff.Identity(j.List, entry)], next)
		places[i] = next
	}
	var merged []*tree.Node
	for i, entry := range list {
		for len(entries) > 0 && rank[diff.Identity(j.List, entries[0])] > 0 && rank[diff.Identity(j.List, entries[0])] < places[i] {
			merged, entries = append(merged, entries[0]), entries[1:]
		}
		merged = append(merged, entry)
	}
	return append(merged, entries...)
}

// named gives a name to a Service's port that had none, which only a lone port may.
func (j *job) named(ports []*tree.Node) []*tree.Node {
	if len(ports) < 2 || j.List.Entry().Name != "core.v1.ServicePort" {
		return ports
	}
	for i, port := range ports {
		if port.Get("name").Blank() {
			name := "port-" + port.Get("port").Text()
			ports[i] = port.With(tree.NewString(name), "name")
			j.say("A Service with several ports has to name each, so the patch calls one " + name + ". Give it that name in the source too.")
		}
	}
	return ports
}

// collision makes the stored entries under one key what the writer meant them to be.
func (j *job) collision(key string) {
	underKey := func(entry *tree.Node) bool { return diff.Key(j.List, entry) == diff.Key(j.List, j.Entries[0]) }
	current, reference := diff.All(j.Path.Find(j.object)), j.At.Manifest.Find(j.Path)
	twinsIn := func(list *tree.Node) []*tree.Node { return diff.Twins(j.List, list, j.Entries[0]) }
	if newest := j.Manifest.Find(j.Path); len(twinsIn(newest)) > 1 {
		reference = newest
	}
	twins := twinsIn(reference)
	if !j.Declared && len(twins) < 2 { // only the request says what was meant, and its last word counts
		twins = slices.Concat(j.Entries, twinsIn(j.Path.Find(j.object)), twinsIn(j.Path.Find(j.At.Request)))
	}
	wanted := withoutTwins(j.List, twins, twins)
	if len(wanted) == 1 || j.repeated(reference, twins) {
		j.keepOne(key, twins)
	} else {
		j.say(fmt.Sprintf("The source is right, but a client-side apply or a strategic patch cannot tell the entries for %s apart. From now on use server-side apply for this object.", key))
	}
	// A stored entry that is right stays, with what the server gave it, such as a node port.
	kept := slices.DeleteFunc(current, func(entry *tree.Node) bool {
		if !underKey(entry) {
			return false
		}
		i := slices.IndexFunc(wanted, func(twin *tree.Node) bool { return diff.Holds(j.List, entry, twin) })
		if i >= 0 {
			wanted = slices.Delete(wanted, i, i+1)
		}
		return i < 0
	})
	p := j.newPatch()
	p.setList(j.Path, j.inserted(kept, wanted, reference))
	j.tidyRecord(p, func(declared []*tree.Node) []*tree.Node { return withoutTwins(j.List, declared, twins) })
	j.send("Set the entries as they were meant.", p)
	if j.repeatedInHelm() {
		j.upgrade()
	}
}

func (j *job) droppedNull() {
	if j.Cause == rules.SchemaPruning {
		j.say(fmt.Sprintf("No patch can store this null until the CRD marks %s as nullable. If the field was meant to go, nothing is wrong: use a remove operation next time.", j.Path))
		return
	}
	j.say(fmt.Sprintf("Write %s by JSON patch or server-side apply from now on. A merge patch, which kubectl apply and kubectl edit send for a custom resource, drops the nulls again.", j.Path))
	p := j.newPatch()
	p.set(j.Path, j.Value)
	j.send("Restore the nulls.", p)
}

func (j *job) injectedNull() {
	j.say(fmt.Sprintf("In the source, leave %s out altogether when it is not wanted, in place of sending it empty.", j.Path))
	p := j.newPatch()
	if p.set(j.Path, nil); j.Status == finding.Refused && !tree.Equal(j.Path.Find(j.object), j.Path.Find(j.At.Before())) {
		j.say("The field has changed since, so there is nothing to patch.")
		return
	}
	j.send("Remove the field, so that the next apply has nothing to turn into a null.", p)
}

func (j *job) droppedField() {
	p := j.newPatch()
	switch {
	case j.Cause == rules.DuplicateField:
		j.say(fmt.Sprintf("In %s, merge the repeated keys at or above %s into one.", j.source(), j.Path))
		if j.Severity == finding.Info {
			return
		}
		if j.Value.Kind() == tree.Array {
			list, current := j.Path.TypeIn(j.At.Type), j.Path.Find(j.object)
			p.setList(j.Path, append(diff.Missing(list, diff.All(j.Value), current), diff.All(current)...))
			j.send("Restore the entries.", p)
			return
		}
	case j.Via == rules.ViaStaleCRD:
		j.say("Install the CRD that has the field. Helm never upgrades the ones in a chart's crds folder, so apply it with kubectl.")
		p.flags = []string{"--warnings-as-errors"} // or else it would seem to succeed against the old CRD
	case j.Via == rules.ViaOldVersion:
		definition := j.At.Definitions().Latest()
		for _, version := range slices.Sorted(maps.Keys(definition.Versions)) {
			if j.Path.TypeIn(definition.Versions[version]) != nil {
				p.apiVersion = j.Group + "/" + version
			}
		}
		j.say(fmt.Sprintf("Have the source, and every client that writes this object, use %s.", p.apiVersion))
	case j.Cause == rules.SchemaPruning && j.At.Definitions() != nil && j.Path.TypeIn(j.At.LatestType()) != nil:
		j.say("The CRD has the field now, so it was most likely upgraded after the write. If the field goes again, look for a mutating webhook.")
	case j.Cause == rules.SchemaPruning:
		j.say(fmt.Sprintf("No patch can store a field that the schema lacks. In %s, correct the spelling or the indentation of %s, or add the field to its CRD; then apply again.", j.source(), j.Path))
		return
	default:
		j.say("No patch can mend it, because what dropped the field would drop it again. Turn on the feature gate or change the mutating webhook, then apply the source again.")
		return
	}
	p.set(j.Path, j.Value)
	j.send("Restore the field.", p)
}
