package repair

import (
	"slices"
	"strconv"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
)

// A patch is a JSON Patch in the making.
type patch struct {
	operations []tree.Node
	changes    int        // the operations that are not tests
	result     *tree.Node // the object after them
	apiVersion string
	flags      []string // for kubectl
	exact      bool     // the object was seen, defaults and all, so whole values can be tested
	blocked    bool     // the object, or the entry to be mended in it, is not known
}

func (j *job) newPatch() *patch {
	p := &patch{result: j.object, blocked: j.object == nil}
	if j.object != nil {
		p.apiVersion, p.exact = j.object.Get("apiVersion").Text(), j.Last.Seen()
	}
	if j.UID != "" {
		p.add("test", "/metadata/uid", tree.NewString(j.UID))
	}
	return p
}

func (p *patch) add(op, pointer string, value *tree.Node) {
	operation := tree.NewObject(tree.NewString(op).Named("op"), tree.NewString(pointer).Named("path"))
	if op != "remove" {
		operation = tree.NewObject(append(operation.Members(), orNull(value).Named("value"))...)
	}
	if p.operations = append(p.operations, *operation); op != "test" {
		p.changes++
	}
}

func orNull(value *tree.Node) *tree.Node {
	if value == nil {
		return new(tree.Reader).JSON("null")
	}
	return value
}

// guard tests that an index in a pointer still leads to the entry that is meant.
func (p *patch) guard(path diff.Path) {
	for i, step := range path {
		if step.List != nil {
			pointer, _ := path[:i+1].Pointer(p.result)
			p.guardEntry(pointer, step.List, path[:i+1].Find(p.result))
		}
	}
}

func (p *patch) guardEntry(pointer string, list *schema.Type, entry *tree.Node) {
	if len(list.Keys) == 0 || diff.Keyless(list, entry) {
		p.add("test", pointer, entry)
		return
	}
	for _, key := range list.Identity {
		if value := entry.Get(key.Name); value != nil {
			p.add("test", pointer+"/"+diff.EscapePointer(key.Name), value)
		}
	}
}

// guardScalars tests an entry that was only replayed. The server may have added to it, and rewritten what lies deeper.
func (p *patch) guardScalars(pointer string, entry *tree.Node) {
	if len(entry.Members()) == 0 {
		p.add("test", pointer, entry)
	}
	for _, m := range entry.Members() {
		if m.Kind() < tree.Object {
			p.add("test", pointer+"/"+diff.EscapePointer(m.Name), &m)
		}
	}
}

// set gives the member at a path a value, or removes it if that is nil.
func (p *patch) set(path diff.Path, value *tree.Node) {
	current := path.Find(p.result)
	if p.blocked || tree.Equal(current, value) {
		return
	}
	pointer, known := path.Pointer(p.result)
	if slices.ContainsFunc(path[known:], func(step diff.Step) bool { return step.List != nil }) {
		p.blocked = true
		return
	}
	p.guard(path[:known])
	added := value
	if known < len(path) { // the objects on the way are made too
		pointer += "/" + diff.EscapePointer(path[known].Field)
		added = path[known+1:].With(nil, value)
	}
	// The server's JSON Patch takes an absent member for null, so this also tests for absence.
	p.add("test", pointer, current)
	if value == nil {
		p.add("remove", pointer, nil)
	} else {
		p.add("add", pointer, added)
	}
	p.result = path.With(p.result, value)
}

// setList makes a list hold some entries. Those that it has now, and that are
// to stay, are given by their own nodes and in their order.
func (p *patch) setList(path diff.Path, wanted []*tree.Node) {
	current := diff.All(path.Find(p.result))
	if p.blocked || len(current) == 0 || len(wanted) == 0 {
		p.set(path, listOf(wanted))
		return
	}
	if slices.Equal(current, wanted) {
		return
	}
	pointer, _ := path.Pointer(p.result)
	at := func(i int) string { return pointer + "/" + strconv.Itoa(i) }
	if p.guard(path); p.exact {
		p.add("test", pointer, path.Find(p.result))
	}
	stays, present := map[*tree.Node]bool{}, map[*tree.Node]bool{}
	for _, entry := range wanted {
		stays[entry] = true
	}
	for i, entry := range current {
		if present[entry] = true; !p.exact {
			p.guardScalars(at(i), entry)
		}
	}
	for i, entry := range slices.Backward(current) {
		if !stays[entry] {
			p.add("remove", at(i), nil)
		}
	}
	for i, entry := range wanted {
		if !present[entry] {
			p.add("add", at(i), entry)
		}
	}
	p.result = path.With(p.result, listOf(wanted))
}

// listOf returns a list of entries, or nil for none.
func listOf(entries []*tree.Node) *tree.Node {
	if len(entries) == 0 {
		return nil
	}
	nodes := make([]tree.Node, len(entries))
	for i, entry := range entries {
		nodes[i] = *entry
	}
	return tree.NewArray(nodes...)
}

// tidyRecord edits a list in kubectl's record of the manifest, so that the next
// apply of a manifest with the same edit finds nothing to delete.
func (j *job) tidyRecord(p *patch, edit func([]*tree.Node) []*tree.Node) {
	record := j.lastApplied(p.result)
	declared := diff.All(j.Path.Find(record))
	if tidied := edit(slices.Clone(declared)); !slices.Equal(declared, tidied) {
		text := j.Path.With(record, listOf(tidied)).String() + "\n"
		p.set(diff.Fields("metadata", "annotations", decode.LastAppliedKey), tree.NewString(text))
	}
}
