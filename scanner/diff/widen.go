package diff

import (
	"net/netip"
	"slices"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// Widened reports whether each entry of a list without keys gave way to one that
// takes it in: a wildcard, a larger network, a rule for more names or a looser selector.
func Widened(list *schema.Type, before, after *tree.Node) bool {
	return len(list.Keys) == 0 && after.Kind() == tree.Array && takesIn(list, after, before)
}

func takesIn(t *schema.Type, wide, narrow *tree.Node) bool {
	switch {
	case t == nil || wide.Kind() != narrow.Kind() || len(wide.Entries()) > 4*searchLimit:
		return false
	case wide.Kind() == tree.Array:
		candidates := All(wide)
		return !slices.ContainsFunc(All(narrow), func(entry *tree.Node) bool {
			return !slices.ContainsFunc(candidates, func(w *tree.Node) bool { return takesIn(t.Entry(), w, entry) })
		})
	case wide.Kind() == tree.Object:
		// A built-in selector that leaves a field out matches more. Elsewhere, that loses the field.
		if _, named := sameName(wide, wide); len(wide.Members()) < len(narrow.Members()) && (named || t.Custom) {
			return false
		}
		others := narrow.Index()
		return !slices.ContainsFunc(wide.Members(), func(m tree.Node) bool { return !takesIn(t.Member(m.Name), &m, others.Get(m.Name)) })
	case tree.Equal(wide, narrow), wide.Text() == "*", wide.Text() == "ALL":
		return true
	}
	outer, _ := netip.ParsePrefix(wide.Text())
	inner, _ := netip.ParsePrefix(narrow.Text())
	return outer.Overlaps(inner) && outer.Bits() < inner.Bits()
}
