package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// readers are the field managers that build a patch from the list as they have just read it.
var readers = []string{"kubectl-edit", "kubectl-set", "kubectl-taint", "kubectl-rollout"}

// patchOverList explains a patch that was meant to add to a list, or to change
// one field in it, and replaced it. The sign is that no entry is left intact.
func patchOverList(r removal) (h Hit) {
	c := r.by
	how := c.PatchType()
	if how < timeline.MergePatch || how == timeline.ServerSideApply || c.Applies || slices.Contains(readers, c.Manager()) || readFirst(c.Request) ||
		strings.Contains(c.Request.Encoded(), `"$patch":"replace"`) {
		return h
	}
	merged := how == timeline.MergePatch || how == timeline.MergeOrStrategic && slices.ContainsFunc(r.all, func(loss diff.Loss) bool {
		return loss.List.Merges() || loss.Path.Find(c.Request) == nil // a strategic patch would have left it
	})
	path, list := replacedList(r, merged)
	if list == nil {
		return h
	}
	sent, declared := path.Find(c.Request), c.Prior.Manifest.Find(path)
	if len(diff.All(sent)) == 0 || len(diff.All(sent)) < len(sent.Entries()) || declared != nil && diff.Covers(declared, sent, list) {
		return h // emptied, replaced with a directive, or reset to the manifest
	}
	for i, step := range r.Path.To(diff.Step{List: r.List}) {
		if i >= len(path) && step.List != nil && knows(c, r.Path[:i], step.List) {
			return h
		}
	}
	if _, controlled := decode.ControllerOf(c.Object, c.Namespace); controlled && len(r.foreign(true)) == 0 || renumbered(r) {
		return h
	}
	h = Hit{Cause: ListReplaced, Severity: finding.Warning, Entries: r.Entries, Declared: len(diff.Missing(r.List, r.Entries, c.Prior.Manifest.Find(r.Path))) == 0}
	kind := "a merge patch replaces a list whole"
	if !merged {
		kind = "this list has no merge key, so any patch replaces it whole"
	}
	h.Message = fmt.Sprintf("A patch that names only part of %s erased %s, because %s; restore what is still wanted with lacuna repair.", path.Field(), subject(r.Path, r.List, r.Entries), kind)
	swap := len(sent.Entries()) == 1 && len(r.Entries) == 1 && r.Entries[0].Kind() != tree.Object
	if swap || len(undeclared(c, r.Loss)) == len(r.Entries) {
		if !swap && len(r.foreign(true)) == 0 {
			return Hit{}
		}
		h.Severity = finding.Info
	}
	return h
}

// renumbered reports whether entries that are keyed by a number only got another, and kept their names.
func renumbered(r removal) bool {
	after, names := r.Path.Find(r.by.Object), map[string]bool{}
	for _, entry := range diff.All(after) {
		names[entry.Get("name").Text()] = true
	}
	delete(names, "")
	return len(r.List.Keys) == 1 && r.Entries[0].Get(r.List.Keys[0].Name).Kind() == tree.Number &&
		len(after.Entries()) == len(r.Path.Find(r.by.Before()).Entries()) &&
		!slices.ContainsFunc(r.Entries, func(entry *tree.Node) bool { return !names[entry.Get("name").Text()] })
}

// readFirst reports whether a body carries the resourceVersion or the UID of an object that its writer had read.
func readFirst(body *tree.Node) bool {
	return !body.At("metadata", "resourceVersion").Blank() || !body.At("metadata", "uid").Blank()
}

// replacedList returns the outermost list, at or above a loss, that the patch set whole.
func replacedList(r removal, merged bool) (diff.Path, *schema.Type) {
	for i, step := range r.Path.To(diff.Step{List: r.List}) {
		if step.List != nil && (merged || !step.List.Merges()) {
			return r.Path[:i:i], step.List
		}
	}
	return nil, nil
}

// knows reports whether a patch shows that its writer knew a list: it resends an entry, or sends the list empty.
func knows(c *timeline.Change, path diff.Path, list *schema.Type) bool {
	sent := path.Find(c.Request)
	return sent != nil && len(sent.Entries()) == 0 ||
		slices.ContainsFunc(diff.All(path.Find(c.Before())), func(entry *tree.Node) bool { return intact(c, path, list, entry) })
}

// intact reports whether a patch resent an entry with nothing changed or left out.
func intact(c *timeline.Change, path diff.Path, list *schema.Type, entry *tree.Node) bool {
	if slices.ContainsFunc(diff.All(path.Find(c.Object)), func(kept *tree.Node) bool { return tree.Equal(kept, entry) }) {
		return true
	}
	// A replayed entry lacks the server's defaults, so go by what was declared.
	declared := slices.DeleteFunc(diff.All(c.Prior.Manifest.Find(path)), func(d *tree.Node) bool { return !diff.Covers(d, entry, list.Entry()) })
	// A built-in entry of plain values most likely left out only a default, as a subject does its API group.
	flat := !list.Custom && !slices.ContainsFunc(entry.Members(), func(m tree.Node) bool { return m.Kind() >= tree.Object })
	return c.Replayed && slices.ContainsFunc(diff.All(path.Find(c.Request)), func(sent *tree.Node) bool {
		return diff.Covers(sent, entry, list.Entry()) && (flat || len(declared) == 0 || diff.Covers(declared[0], sent, list.Entry()))
	})
}

// addOverList explains a JSON Patch whose "add" aimed at a list instead of at its end.
func addOverList(r removal) (h Hit) {
	c := r.by
	if c.PatchType() != timeline.JSONPatch || len(r.Entries) < len(r.Path.Find(c.Before()).Entries()) {
		return h
	}
	pointer, _ := r.Path.Pointer(c.Before())
	var replaces bool
	for _, operation := range c.Request.Entries() {
		if target := operation.Get("path").Text(); target == pointer || strings.HasPrefix(target, pointer+"/") {
			if operation.Get("op").Text() != "add" {
				return h // the writer knew that the list was there
			}
			replaces = replaces || target == pointer
		}
	}
	if !replaces || len(r.Path.Find(c.Object).Entries()) == 0 {
		return h
	}
	h = Hit{Cause: ListReplaced, Severity: finding.Warning, Entries: r.Entries}
	if len(r.foreign(true)) == 0 && len(undeclared(c, r.Loss)) == len(r.Entries) {
		h.Severity = finding.Info
	}
	h.Message = fmt.Sprintf("A JSON patch said add but aimed at the whole list, which erased %s; restore what is still wanted with lacuna repair, and end the path with /- to append.",
		subject(r.Path, r.List, r.Entries))
	return h
}

// foreignEntry explains an apply that removed an entry which neither its old manifest nor its new one names.
func foreignEntry(r removal) (h Hit) {
	c := r.by
	if !c.Applies || c.Verb == "update" || c.PatchType() == timeline.JSONPatch || c.Applied() || c.Prior.Manifest == nil || readFirst(c.Manifest.Root) || c.Request != nil && !reaches(c.Request, r.Path) {
		return h
	}
	h = Hit{Cause: ListReplaced, Severity: finding.Warning, Entries: r.Entries}
	manifests := []*timeline.Manifest{c.Manifest, c.Prior.Manifest}
	if c.Prior.Manifest.Doubtful() && c.Prior.Manifest.Previous != nil {
		manifests = append(manifests, c.Prior.Manifest.Previous) // Helm starts from the last one that worked
	}
	// Helm and kubectl each start from their own record, whichever of them wrote last.
	for m := c.Prior.Manifest; m != nil && (manifests[len(manifests)-1].Release == nil) != (c.Manifest.Release == nil); m = m.Previous {
		manifests = append(manifests, m)
	}
	for _, manifest := range manifests {
		h.Entries = diff.Missing(r.List, h.Entries, manifest.Find(r.Path))
	}
	if r.List.Merges() && len(r.List.Keys) > 0 { // the same key under another identity is the manifest's own entry, edited
		after := diff.ByKey(r.List, r.Path.Find(c.Object))
		h.Entries = slices.DeleteFunc(h.Entries, func(entry *tree.Node) bool { return after[diff.Key(r.List, entry)] != nil })
	}
	if r.Entries = h.Entries; len(r.List.Keys) == 0 {
		// Without keys, an entry that the server rewrote cannot be told from another's.
		h.Severity, h.Entries = finding.Info, r.foreign(false)
	}
	h.Message = fmt.Sprintf("An apply erased %s, which another write had added and no manifest names; add it to the manifest, or use server-side apply.", subject(r.Path, r.List, h.Entries))
	return h
}

// reaches reports whether a patch sets the value at a path, or a list or a null above it.
func reaches(patch *tree.Node, path diff.Path) bool {
	for _, step := range path {
		if patch.Kind() != tree.Object {
			break
		}
		patch = patch.Get(step.Field)
	}
	return patch != nil
}
