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

// MissingBeside is Missing for entries that stood beside others in a list without keys.
// What equals one of those others is no match for the entries, however alike they look.
func MissingBeside(list *schema.Type, entries []*tree.Node, beside, in *tree.Node) []*tree.Node {
	if len(list.Identity) > 0 {
		return Missing(list, entries, in)
	}
	others := map[string]bool{}
	for _, other := range All(beside) {
		others[Identity(list, other)] = true
	}
	for _, entry := range entries {
		delete(others, Identity(list, entry))
	}
	rest := slices.DeleteFunc(slices.Clone(in.Entries()), func(entry tree.Node) bool { return others[Identity(list, &entry)] })
	return Missing(list, entries, tree.NewArray(rest...))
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

func entryAt(list *tree.Node, i int) *tree.Node {
	if entries := list.Entries(); i >= 0 && i < len(entries) {
		return &entries[i]
	}
	return nil
}
