package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// foreign returns the removed entries that someone other than the remover had
// written. Those that the object was created with count only if original is set.
func (r removal) foreign(original bool) []*tree.Node {
	return r.writtenBy(timeline.OtherAuthor, original)
}

func (r removal) writtenBy(other func(a, b *timeline.Change) bool, original bool) []*tree.Node {
	managers := decode.Managers(r.by.Before())
	remaining, found := r.Entries, map[*tree.Node]bool{}
	for c := r.by.Prior; len(remaining) > 0; c = c.Prior {
		added := remaining
		if c.Prior != nil {
			if sameState(c.Prior, c) {
				continue
			}
			added = diff.MissingBeside(r.List, remaining, r.Path.Find(c.Object), r.Path.Find(c.Prior.Object))
		}
		dated := make(map[*tree.Node]bool, len(added))
		for _, entry := range added {
			if dated[entry] = true; c.Gap || c.User == "" && c.Manager() == "" {
				found[entry] = r.bookedToAnother(managers, entry, c, original)
			} else {
				found[entry] = (original || !c.Creates()) && other(c, r.by)
			}
		}
		remaining = slices.DeleteFunc(slices.Clone(remaining), func(entry *tree.Node) bool { return dated[entry] })
	}
	return slices.DeleteFunc(slices.Clone(r.Entries), func(entry *tree.Node) bool { return !found[entry] })
}

// bookedToAnother asks managedFields about an entry that is older than the evidence.
// The manager that owns the most is taken for the creator.
func (r removal) bookedToAnother(managers []decode.Manager, entry *tree.Node, firstSeen *timeline.Change, original bool) bool {
	i := slices.IndexFunc(managers, func(m decode.Manager) bool { return owns(m, r.Loss, entry) })
	if i < 0 || r.by.Manager() == "" || managers[i].Name == r.by.Manager() {
		return false
	}
	if firstSeen.User != "" && firstSeen.User == r.by.User && firstSeen.Manager() == managers[i].Name {
		return false // the same user, with another tool
	}
	return original || slices.ContainsFunc(managers, func(m decode.Manager) bool {
		return m.Subresource == "" && m.Fields.Get("f:status") == nil && len(m.Fields.Encoded()) > len(managers[i].Fields.Encoded())
	})
}

// blindUpdate explains an update whose body has no UID. It was never read from
// the server, so its writer cannot have seen what others had added.
func blindUpdate(r removal) (h Hit) {
	c := r.by
	if _, controlled := decode.ControllerOf(c.Object, c.Namespace); c.Verb != "update" || c.SentUID != "" || controlled {
		return h
	}
	if c.Applies { // the writer's own manifest had them, and now does not
		r.Entries = diff.Missing(r.List, r.Entries, c.Prior.Manifest.Find(r.Path))
	}
	h = Hit{Cause: StaleUpdate, Severity: finding.Warning, Entries: r.foreign(false)}
	if len(h.Entries) == 0 { // a newer copy of the file that made the object may well omit them
		h.Severity, h.Entries = finding.Info, r.foreign(true)
	}
	h.Message = fmt.Sprintf("An update from a file that was not read from the server erased %s, which someone else had written; restore it with lacuna repair, and apply instead of replacing.",
		subject(r.Path, r.List, h.Entries))
	return h
}

// atomicTakeover explains a server-side apply that took a list without keys from another applier.
func atomicTakeover(r removal) (h Hit) {
	c := r.by
	if r.Entries[0].Kind() != tree.Object || len(r.Path.Find(c.Object).Entries()) == 0 || len(r.List.Keys) > 0 && !r.List.Borrowed {
		return h
	}
	var taker string
	if c.Applied() {
		taker = c.Manager()
	} else if now := appliersOf(c.Object, r.Path); c.Request == nil && len(now) == 1 {
		taker = now[0] // its second write within a second leaves no other trace
	}
	owners := appliersOf(c.Before(), r.Path)
	if len(decode.Managers(c.Before())) == 0 {
		for _, apply := range c.LastApplies() {
			if len(diff.Missing(r.List, r.Entries, r.Path.Find(apply.Request))) == 0 {
				owners = append(owners, apply.FieldManager())
			}
		}
	}
	if taker == "" || len(owners) == 0 || slices.Contains(owners, taker) {
		return h
	}
	h = Hit{Cause: ApplyOwnership, Severity: finding.Warning, Entries: r.Entries}
	known := slices.ContainsFunc(decode.Managers(c.Before()), func(m decode.Manager) bool { return m.Name == taker }) ||
		slices.ContainsFunc(c.LastApplies(), func(apply *timeline.Change) bool { return apply.FieldManager() == taker })
	if !known && len(diff.Missing(r.List, diff.All(r.Path.Find(c.Object)), r.Path.Find(c.Before()))) == 0 {
		h.Severity = finding.Info // a new tool that takes over, with a manifest that has since lost an entry, brings none of its own
	}
	h.Message = fmt.Sprintf("A server-side apply by %s took the whole list from %s and erased %s; let one manager declare all the entries.",
		taker, owners[0], subject(r.Path, r.List, r.Entries))
	return h
}

// appliersOf returns the managers that own a path by server-side apply.
func appliersOf(object *tree.Node, path diff.Path) (names []string) {
	for _, m := range decode.Managers(object) {
		if m.Applies && path.OwnedBy(m.Fields) != diff.Unowned {
			names = append(names, m.Name)
		}
	}
	return names
}

// finalizerRace explains a writer that set its finalizer from a stale copy, in place of another's.
func finalizerRace(r removal) (h Hit) {
	c := r.by
	before, after := r.Path.Find(c.Before()), r.Path.Find(c.Object)
	if r.Path.String() != "metadata.finalizers" || !c.Before().At("metadata", "deletionTimestamp").Blank() ||
		len(diff.Missing(r.List, diff.All(after), before)) == 0 {
		return h
	}
	body := c.Request.Encoded()
	named := strings.Contains(body, "$deleteFromPrimitiveList") || c.PatchType() == timeline.JSONPatch && (strings.Contains(body, `"remove"`) || strings.Contains(body, "finalizers/"))
	if named || c.Verb == "update" && c.SentUID != "" || c.Verb == "patch" && readFirst(c.Request) || c.Applied() || slices.Contains(readers, c.Manager()) {
		return h
	}
	if c.Applies {
		r.Entries = diff.Missing(r.List, r.Entries, c.Prior.Manifest.Find(r.Path))
	}
	h = Hit{Cause: ListReplaced, Severity: finding.Warning, Entries: r.foreign(true)}
	if len(h.Entries) == 0 { // two controllers can share one user
		h.Entries = r.writtenBy(timeline.OtherManager, true)
	}
	if len(h.Entries) > 0 {
		h.Message = fmt.Sprintf("A write that added a finalizer erased %s, another controller's, so its clean-up will not run; restore it with lacuna repair.", h.Entries[0].Text())
	}
	return h
}
