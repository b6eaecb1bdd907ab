package diff

import (
	"slices"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// MissKind is a way for something that was sent not to be stored.
type MissKind uint8

// The kinds of miss. The path of one about entries is that of their list.
const (
	UnknownField  MissKind = iota // the schema has no such field
	AbsentField                   // the schema has it
	HiddenField                   // a repeated key replaced the object or list that held it
	OverriddenKey                 // a repeated key replaced a scalar with another
	AbsentEntries                 // no stored entry has their keys
	FoldedTwins                   // distinct entries under one key, of which fewer are stored
	MixedTwins                    // as many are stored, but with other values
	NullEntries                   // the list is stored without its nulls
	NullField                     // a nullable field of a list entry is stored without its null
)

// A Miss is something that was sent or declared, and is not stored.
type Miss struct {
	Kind MissKind
	Path Path
	Type *schema.Type // nil for an UnknownField
	Sent *tree.Node   // the value at Path
	// Entries are those of Sent that are not stored.
	Entries []*tree.Node
}

// Unstored compares a manifest or a patch with the stored object, the way the
// server sees it: defaults, empty values, rewritten quantities and the status
// are no difference. If stored is nil, it finds what the schema alone shows.
func Unstored(sent, stored *tree.Node, t *schema.Type) []Miss {
	var room [16]Step
	return appendMisses(nil, room[:0], sent, stored, t)
}

func appendMisses(misses []Miss, path Path, sent, stored *tree.Node, t *schema.Type) []Miss {
	switch {
	case t.Shape == schema.Opaque, t.Shape >= schema.RawJSON:
		return misses
	case sent.Kind() == tree.Object:
		return appendFieldMisses(misses, path, sent, stored, Refine(t, sent))
	case sent.Kind() != tree.Array:
		return misses
	case Matched(t):
		return appendKeyedMisses(misses, path, sent, stored, t)
	}
	return appendUnkeyedMisses(misses, path, sent, stored, t)
}

func appendFieldMisses(misses []Miss, path Path, sent, stored *tree.Node, t *schema.Type) []Miss {
	if shadowed := sent.Shadowed(); len(shadowed) > 0 {
		winners := sent.Index()
		for i := range shadowed {
			m := &shadowed[i]
			misses = appendHidden(misses, path.To(Step{Field: m.Name}), m, winners.Get(m.Name), t.Member(m.Name))
		}
	}
	others := stored.Index()
	for i, members := 0, sent.Members(); i < len(members); i++ {
		m := &members[i]
		kept := others.Get(m.Name)
		if kept != nil && (m.Kind() < tree.Object || tree.Same(m, kept) && len(m.Shadowed()) == 0) || serversOwn(t, sent, m.Name) {
			continue
		}
		member, here := t.Member(m.Name), path
		here = append(here, Step{Field: m.Name})
		switch {
		case member == nil:
			// A server older or newer than the schema may have had the field.
			if kept == nil && !Empty(m, t, true) && !stored.Partial() && !schema.Retired(t, m.Name) {
				misses = append(misses, Miss{Kind: UnknownField, Path: here.To(), Sent: m})
			}
		case kept != nil || stored == nil:
			misses = appendMisses(misses, here, m, kept, member)
		case member.Shape == schema.Opaque:
		case m.Kind() == tree.Null:
			// Go clients give every embedded object a null creationTimestamp.
			if (member.Nullable || member == schema.Anything && m.Name != "creationTimestamp") && slices.ContainsFunc(path, func(s Step) bool { return s.List != nil }) {
				misses = append(misses, Miss{Kind: NullField, Path: here.To(), Type: member, Sent: m})
			}
		case m.Kind() == tree.Array && Matched(member):
			misses = appendKeyedMisses(misses, here, m, tree.NewArray(), member)
		case !Empty(m, member, t.Field(m.Name) != nil && t.Field(m.Name).Pointer):
			misses = append(misses, Miss{Kind: AbsentField, Path: here.To(), Type: member, Sent: m})
		}
	}
	return misses
}

// serversOwn reports whether the server drops or rewrites a member as a matter of course.
func serversOwn(t *schema.Type, object *tree.Node, name string) bool {
	switch t.Name {
	case "meta.v1.ObjectMeta":
		if t.Field(name) != nil {
			return name != "labels" && name != "annotations" && name != "finalizers" && name != "ownerReferences"
		}
	case "core.v1.Secret":
		if name == "stringData" {
			return true
		}
	}
	switch name {
	case "status":
		return t.Field("metadata") != nil || object.Get("metadata") != nil
	case "apiVersion", "kind": // protobuf has no place for those of an embedded object
		return t.Field("metadata") != nil
	}
	return IsDirective(t, name)
}

// appendHidden adds what a member said, and the later one of the same name does not.
func appendHidden(misses []Miss, path Path, hidden, winner *tree.Node, t *schema.Type) []Miss {
	switch {
	case t == nil || t.Shape == schema.Opaque || Empty(hidden, t, true) || Covers(hidden, winner, t):
	case hidden.Kind() == tree.Object && winner.Kind() == tree.Object:
		winners := winner.Index()
		for i, members := 0, hidden.Members(); i < len(members); i++ {
			m := &members[i]
			misses = appendHidden(misses, path.To(Step{Field: m.Name}), m, winners.Get(m.Name), t.Member(m.Name))
		}
	case hidden.Kind() < tree.Object && winner != nil:
		misses = append(misses, Miss{Kind: OverriddenKey, Path: path, Type: t, Sent: hidden})
	case hidden.Kind() != tree.Array || slices.Contains(Match(t, hidden.Entries(), winner.Entries()), -1):
		misses = append(misses, Miss{Kind: HiddenField, Path: path, Type: t, Sent: hidden})
	}
	return misses
}

func appendUnkeyedMisses(misses []Miss, path Path, sent, stored *tree.Node, t *schema.Type) []Miss {
	entries, kept := sent.Entries(), stored.Entries()
	if len(kept) < len(entries) && stored.Kind() == tree.Array {
		values := withoutNulls(sent)
		if t.Custom && len(values.Entries()) == len(withoutNulls(stored).Entries()) && agrees(sent, stored, t, true) {
			return append(misses, Miss{Kind: NullEntries, Path: path.To(), Type: t, Sent: sent})
		}
		if gone := Missing(t, All(values), stored); gone != nil && collection(path, t) {
			misses = append(misses, Miss{Kind: AbsentEntries, Path: path.To(), Type: t, Sent: sent, Entries: gone})
		}
	}
	for i := range entries {
		entry, partner := &entries[i], entryAt(stored, i)
		if entry.Kind() < tree.Object {
			continue
		}
		found := appendMisses(misses, append(path, Step{List: t, Entry: entry, Index: i}), entry, partner, t.Entry())
		// Position is all that pairs these, so doubt a pair that differs in other ways.
		if len(found) > len(misses) && !agrees(entry, partner, t.Entry(), true) {
			found = appendMisses(misses, append(path, Step{List: t, Entry: entry, Index: i}), entry, nil, t.Entry())
		}
		misses = found
	}
	return misses
}

func appendKeyedMisses(misses []Miss, path Path, sent, stored *tree.Node, t *schema.Type) []Miss {
	entries := sent.Entries()
	descend := func(i int, partner *tree.Node) {
		misses = appendMisses(misses, append(path, Step{List: t, Entry: &entries[i], Index: i}), &entries[i], partner, t.Entry())
	}
	if stored == nil || distinctKeys(t, entries) && Match(t, entries, stored.Entries()) == nil {
		for i := range entries {
			descend(i, entryAt(stored, i))
		}
		return misses
	}
	sentByKey, storedByKey := ByKey(t, sent), ByKey(t, stored)
	var absent []*tree.Node
	for i := range entries {
		entry := &entries[i]
		twins, kept := sentByKey[Key(t, entry)], storedByKey[Key(t, entry)]
		switch {
		case Directive(entry) != "" || Keyless(t, entry):
		case len(kept) == 0:
			absent = append(absent, entry)
		case len(twins) == 1:
			descend(i, kept[max(0, slices.IndexFunc(kept, func(k *tree.Node) bool { return SameIdentity(t, entry, k) }))])
		case entry == twins[0]:
			if kind, lost := CompareTwins(t, twins, kept); lost != nil {
				misses = append(misses, Miss{Kind: kind, Path: path.To(), Type: t, Sent: sent, Entries: lost})
			}
		}
	}
	if absent != nil {
		misses = append(misses, Miss{Kind: AbsentEntries, Path: path.To(), Type: t, Sent: sent, Entries: absent})
	}
	return misses
}

// CompareTwins returns the entries sent under one key that those stored under it do not hold.
func CompareTwins(list *schema.Type, twins, kept []*tree.Node) (kind MissKind, lost []*tree.Node) {
	for i, twin := range twins {
		near := kept[max(0, min(i, len(kept))-searchLimit):min(i+searchLimit, len(kept))]
		if !slices.ContainsFunc(near, func(k *tree.Node) bool { return Holds(list, k, twin) }) {
			lost = append(lost, twin)
		}
	}
	if len(kept) < len(twins) {
		return FoldedTwins, lost
	}
	if last, winner := twins[len(twins)-1], kept[len(kept)-1]; SameIdentity(list, last, winner) && !Holds(list, winner, last) && !slices.Contains(lost, last) {
		lost = append(lost, last) // it is stored, but another one wins
	}
	return MixedTwins, lost
}

// Holds reports whether a stored entry is a sent one, with all that it says.
func Holds(list *schema.Type, stored, sent *tree.Node) bool {
	return SameIdentity(list, sent, stored) && Covers(sent, stored, list.Entry())
}
