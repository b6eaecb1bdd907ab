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

const orderPrefix = "$setElementOrder/"

// twinsInPatch finds the accidents that a strategic patch shows by itself. Its
// $setElementOrder is the list that the writer wants, so the patch is at odds
// with itself if it deletes a key that the order names, or if the order names a
// key more often than can be stored. That needs no manifest and no earlier version.
func twinsInPatch(c *timeline.Change) (hits []Hit) {
	if c.Verb != "patch" || !c.Accepted() || c.Outcome == decode.Deleted || c.Subresource != "" || !strings.Contains(c.Request.Encoded(), orderPrefix) {
		return nil
	}
	var walk func(diff.Path, *tree.Node, *schema.Type)
	walk = func(path diff.Path, node *tree.Node, t *schema.Type) {
		for i, entries := 0, node.Entries(); i < len(entries); i++ {
			walk(path.To(diff.Step{List: t, Entry: &entries[i], Index: i}), &entries[i], t.Entry())
		}
		for i, members := 0, node.Members(); i < len(members); i++ {
			name, isOrder := strings.CutPrefix(members[i].Name, orderPrefix)
			switch member := t.Member(name); {
			case member == nil || !member.Keyed || len(path) == 0 && name == "status":
			case !isOrder:
				walk(path.To(diff.Step{Field: name}), &members[i], member)
			case len(member.Keys) > 0 && node.Get(name) != nil:
				list := orderedList{c, path.To(diff.Step{Field: name}), member, node.Get(name), diff.ByKey(member, &members[i])}
				hits = append(hits, list.deletedTwins()...)
				hits = append(hits, list.foldedTwins()...)
			}
		}
	}
	walk(nil, c.Request, c.Comparable(c.Via()))
	return hits
}

// An orderedList is the part of a strategic patch that is about one list.
type orderedList struct {
	*timeline.Change
	path   diff.Path
	list   *schema.Type
	patch  *tree.Node
	wanted map[string][]*tree.Node
}

func (l orderedList) byKey(c *timeline.Change) map[string][]*tree.Node {
	if c == nil {
		return nil
	}
	return diff.ByKey(l.list, l.path.Find(c.Object))
}

func (l orderedList) deletedTwins() []Hit {
	h := Hit{Cause: DuplicateDelete, Severity: finding.Error, Path: l.path, List: l.list, At: l.Change, Write: l.Change, Declared: l.Applies}
	resent, before, after := diff.ByKey(l.list, l.patch), l.byKey(l.Prior), l.byKey(l.Change)
	var declared map[string][]*tree.Node
	if l.Applies {
		declared = diff.ByKey(l.list, l.Manifest.Find(l.path))
	}
	for i, entries := 0, l.patch.Entries(); i < len(entries); i++ {
		key := diff.Key(l.list, &entries[i])
		switch {
		case diff.Directive(&entries[i]) != "delete" || l.wanted[key] == nil || resent[key] != nil || after[key] != nil:
		case declared[key] != nil:
			h.Entries = append(h.Entries, declared[key]...)
		case before[key] != nil: // which copy was to stay is unknown, so take the one that won
			h.Entries = append(h.Entries, before[key][len(before[key])-1])
		default:
			h.Entries = append(h.Entries, l.wanted[key][0])
		}
	}
	if h.Entries == nil {
		return nil
	}
	h.Message = erasedTwins(l.path, &h, "the same patch still lists it")
	h.damaged = func(node *tree.Node) bool {
		stored := diff.ByKey(l.list, node)
		return slices.ContainsFunc(h.Entries, func(entry *tree.Node) bool { return stored[diff.Key(l.list, entry)] == nil })
	}
	traceTwins(&h)
	return []Hit{h}
}

// foldedTwins finds an entry that kubectl edit added under a key in use, and that overwrote the one there.
func (l orderedList) foldedTwins() (hits []Hit) {
	if l.Applies || l.Before() == nil || l.Object == nil {
		return nil
	}
	before, after := l.byKey(l.Prior), l.byKey(l.Change)
	for _, sent := range diff.All(l.patch) {
		key := diff.Key(l.list, sent)
		if len(l.wanted[key]) <= len(after[key]) || len(before[key]) != 1 || len(after[key]) != 1 || tree.Equal(before[key][0], after[key][0]) {
			continue
		}
		hits = append(hits, Hit{
			Cause: KeyCollision, Severity: proven(l.Change), Path: l.path, List: l.list, Entries: before[key], At: l.Change, Write: l.Change,
			Message: fmt.Sprintf("The patch meant to add a second entry for %s, but overwrote the first; restore it with lacuna repair.", subject(l.path, l.list, before[key])),
			damaged: func(node *tree.Node) bool {
				return !slices.ContainsFunc(diff.All(node), func(entry *tree.Node) bool { return diff.Holds(l.list, entry, before[key][0]) })
			},
		})
	}
	return hits
}
