package diff

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// searchLimit bounds the candidates tried for one entry, so that no list costs quadratic time.
const searchLimit = 16

// A Matching pairs the entries of one list with those of another. Nil pairs them by position.
type Matching []int

// Of returns the position of entry i's partner, or -1.
func (m Matching) Of(i int) int {
	if m == nil {
		return i
	}
	return m[i]
}

// Match pairs entries by identity. In a list without keys, an entry that was
// edited is paired with the one that it resembles.
func Match(list *schema.Type, from, to []tree.Node) Matching {
	keyed := len(list.Identity) > 0
	aligned := len(from) == len(to)
	for i := 0; aligned && i < len(from); i++ {
		aligned = tree.Same(&from[i], &to[i]) || keyed && SameIdentity(list, &from[i], &to[i]) || !keyed && tree.Equal(&from[i], &to[i])
	}
	if aligned {
		return nil
	}
	waiting := make(map[string][]int, len(to))
	for j := range to {
		identity := Identity(list, &to[j])
		waiting[identity] = append(waiting[identity], j)
	}
	matching := slices.Repeat(Matching{-1}, len(from)+1)[:len(from)]
	taken := make([]bool, len(to))
	// Twins go to their equals first, so that the one which left is the one reported.
	for _, exact := range []bool{true, false} {
		for i := range from {
			if matching[i] >= 0 {
				continue
			}
			identity := Identity(list, &from[i])
			queue := waiting[identity]
			at := slices.IndexFunc(queue[:min(len(queue), searchLimit)], func(j int) bool { return !exact || Covers(&from[i], &to[j], list.Entry()) })
			if at >= 0 {
				matching[i], taken[queue[at]] = queue[at], true
				copy(queue[1:], queue[:at])
				waiting[identity] = queue[1:]
			}
		}
	}
	if !keyed {
		matchEdited(from, to, matching, taken)
	}
	return matching
}

func matchEdited(from, to []tree.Node, matching Matching, taken []bool) {
	var free []int
	for j := range to {
		if !taken[j] {
			free = append(free, j)
		}
	}
	for i := range from {
		if matching[i] >= 0 {
			continue
		}
		if at := slices.IndexFunc(free[:min(len(free), searchLimit)], func(j int) bool { return resembles(&from[i], &to[j]) }); at >= 0 {
			matching[i] = free[at]
			copy(free[1:], free[:at])
			free = free[1:]
		}
	}
}

// Missing returns those of the entries that a list has no match for.
func Missing(list *schema.Type, entries []*tree.Node, in *tree.Node) (missing []*tree.Node) {
	from := make([]tree.Node, len(entries))
	for i, entry := range entries {
		from[i] = *entry
	}
	for i, j := range Match(list, from, in.Entries()) {
		if j < 0 {
			missing = append(missing, entries[i])
		}
	}
	return missing
}

// All returns the entries of a list, less the directives of a patch.
func All(list *tree.Node) (all []*tree.Node) {
	for i, entries := 0, list.Entries(); i < len(entries); i++ {
		if Directive(&entries[i]) == "" {
			all = append(all, &entries[i])
		}
	}
	return all
}

// resembles reports whether one object in a list without keys is likely an edit of another.
func resembles(a, b *tree.Node) bool {
	if a.Kind() != tree.Object || b.Kind() != tree.Object {
		return false
	}
	// By convention these name an entry, whether or not a schema says so.
	for _, name := range []string{"name", "key", "host"} {
		if left, right := a.Get(name), b.Get(name); !left.Blank() && !right.Blank() {
			return tree.Equal(left, right)
		}
	}
	shared, inA := sharedLeaves(a, b)
	_, inB := sharedLeaves(b, nil)
	return 2*shared > max(inA, inB) || shared == min(inA, inB)
}

// sharedLeaves counts the scalars of a, and how many of them b has in the same place.
func sharedLeaves(a, b *tree.Node) (shared, total int) {
	add := func(a, b *tree.Node) {
		s, t := sharedLeaves(a, b)
		shared, total = shared+s, total+t
	}
	switch a.Kind() {
	case tree.Object:
		others := b.Index()
		for i, members := 0, a.Members(); i < len(members); i++ {
			add(&members[i], others.Get(members[i].Name))
		}
	case tree.Array:
		for i, entries := 0, a.Entries(); i < len(entries); i++ {
			add(&entries[i], entryAt(b, i))
		}
	default:
		if total = 1; tree.Equal(a, b) {
			shared = 1
		}
	}
	return shared, total
}

func entryAt(list *tree.Node, i int) *tree.Node {
	if entries := list.Entries(); i >= 0 && i < len(entries) {
		return &entries[i]
	}
	return nil
}

// Covers reports whether stored says all that sent does, once the server has
// added defaults, left out empty values and rewritten quantities.
func Covers(sent, stored *tree.Node, t *schema.Type) bool {
	return agrees(sent, stored, t, false)
}

// agrees is Covers, except that a lenient comparison objects only to values that differ, not to missing ones.
func agrees(sent, stored *tree.Node, t *schema.Type, lenient bool) bool {
	switch {
	case tree.Same(sent, stored), t == nil, t.Shape == schema.Opaque, sent.Kind() <= tree.Null:
		return true
	case stored.Kind() <= tree.Null:
		return lenient || Empty(sent, t, false)
	case sent.Kind() == tree.Object:
		others := stored.Index()
		for i, members := 0, sent.Members(); i < len(members); i++ {
			if m := &members[i]; !agrees(m, others.Get(m.Name), t.Member(m.Name), lenient) {
				return false
			}
		}
		return true
	case sent.Kind() == tree.Array:
		entries := sent.Entries()
		for i := range entries {
			if !agrees(&entries[i], entryAt(stored, i), t.Entry(), lenient) {
				return false
			}
		}
		return len(entries) == len(stored.Entries())
	case sent.Text() == stored.Text():
		return true
	case t.Shape == schema.Quantity || sent.Kind() == tree.Number:
		a, errA := resource.ParseQuantity(sent.Text())
		b, errB := resource.ParseQuantity(stored.Text())
		return errA == nil && errB == nil && a.Cmp(b) == 0
	}
	return false
}

// Empty reports whether a value says nothing, so that the server loses nothing
// by leaving it out. False and zero say something only behind a pointer or in
// a custom resource.
func Empty(value *tree.Node, t *schema.Type, pointer bool) bool {
	switch value.Kind() {
	case tree.Object:
		for i, members := 0, value.Members(); i < len(members); i++ {
			m := &members[i]
			if IsDirective(t, m.Name) {
				continue
			}
			member, field := t.Member(m.Name), t.Field(m.Name)
			if member == nil {
				member = t
			}
			if !Empty(m, member, field != nil && field.Pointer) {
				return false
			}
		}
	case tree.Array:
		return !slices.ContainsFunc(value.Entries(), func(entry tree.Node) bool { return Directive(&entry) == "" })
	case tree.String:
		return value.Blank()
	case tree.Bool, tree.Number:
		return !pointer && !t.Custom && (value.Text() == "false" || value.Text() == "0")
	}
	return true
}

// IsDirective reports whether a member is an instruction of a strategic patch, such as $setElementOrder/env.
func IsDirective(object *schema.Type, name string) bool {
	return !object.Custom && len(name) > 0 && name[0] == '$'
}
