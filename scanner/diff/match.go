package diff

import (
	"slices"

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

// Match pairs entries by identity. In a list without keys, it pairs those that
// are equal, or have one name, or of which one only adds defaults to the other.
func Match(list *schema.Type, from, to []tree.Node) Matching { return match(list, from, to, false) }

// match can also pair an entry with a later edit of it.
func match(list *schema.Type, from, to []tree.Node, edits bool) Matching {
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
		// A shorter list with nothing in common is a new list, however alike its entries look.
		matchSimilar(from, to, matching, taken, edits && (len(to) >= len(from) || slices.Contains(taken, true)))
	}
	return matching
}

func matchSimilar(from, to []tree.Node, matching Matching, taken []bool, edits bool) {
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
		if at := slices.IndexFunc(free[:min(len(free), searchLimit)], func(j int) bool { return resembles(&from[i], &to[j], edits) }); at >= 0 {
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

// resembles reports whether two objects in a list without keys are likely the same entry.
func resembles(a, b *tree.Node, edited bool) bool {
	if a.Kind() != tree.Object || b.Kind() != tree.Object {
		return false
	}
	if same, named := sameName(a, b); named {
		return same
	}
	if slices.ContainsFunc(a.Members(), func(m tree.Node) bool { // a reference, such as an autoscaler's resource
		left, right := m.Get("name"), b.At(m.Name, "name")
		return left != nil && right != nil && !tree.Equal(left, right)
	}) {
		return false
	}
	shared, inA := sharedLeaves(a, b)
	_, inB := sharedLeaves(b, nil)
	return shared == min(inA, inB) || edited && (2*shared > max(inA, inB) || 2*shared == max(inA, inB) && listAlike(a, b)) && !selectOthers(a, b)
}

// sameName compares two entries by a field that names an entry by convention, whether or not a schema says so.
func sameName(a, b *tree.Node) (same, named bool) {
	for _, name := range []string{"name", "key", "host", "id", "alert", "record"} {
		if left, right := a.Get(name), b.Get(name); !left.Blank() && !right.Blank() {
			return tree.Equal(left, right), true
		}
	}
	return false, false
}

// listAlike reports whether two entries have a list of the same named things, as two weightings of one route do.
func listAlike(a, b *tree.Node) bool {
	return slices.ContainsFunc(a.Members(), func(m tree.Node) bool {
		return len(m.Entries()) > 0 && slices.EqualFunc(All(&m), All(b.Get(m.Name)), func(left, right *tree.Node) bool {
			same, _ := sameName(left, right)
			return same
		})
	})
}

// selectOthers reports whether two entries have a list of names with none in common, as RBAC rules for different resources do.
func selectOthers(a, b *tree.Node) bool {
	return slices.ContainsFunc(a.Members(), func(m tree.Node) bool {
		names, others := All(&m), b.Get(m.Name)
		return len(names) > 0 && names[0].Kind() == tree.String && len(others.Entries()) > 0 && len(Missing(schema.Anything, names, others)) == len(names)
	})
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
