package diff

import (
	"slices"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// resembles reports whether two objects in a list without keys are likely the same entry.
func resembles(a, b *tree.Node, edited bool) bool {
	if a.Kind() != tree.Object || b.Kind() != tree.Object {
		return false
	}
	if left, right := a.Get("namespace"), b.Get("namespace"); !left.Blank() && !right.Blank() && !tree.Equal(left, right) {
		return false
	}
	if same, named := sameName(a, b); named {
		return same
	}
	var sameReference bool // such as an autoscaler's resource
	for _, m := range a.Members() {
		if left, right := m.Get("name"), b.At(m.Name, "name"); left != nil && right != nil {
			if sameReference = tree.Equal(left, right); !sameReference {
				return false
			}
		}
	}
	var o, other overlap
	o.add(a, b)
	other.add(b, nil)
	size := max(o.total, other.total)
	switch {
	case o.shared == min(o.total, other.total):
		return true
	case !edited || selectOthers(a, b):
		return false
	case 2*o.shared > size, 2*o.shared == size && (o.word || listAlike(a, b)):
		return true
	}
	return a.Get("type") != nil && tree.Equal(a.Get("type"), b.Get("type")) && (sameReference || !o.reworded) // a limit or a policy, retuned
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

// An overlap is what one entry's scalars have in common with those in the same places of another.
type overlap struct {
	shared, total int
	// word says that a name is shared. A number, a duration or a constant such as TCP identifies nothing.
	word bool
	// reworded says that something other than an amount differs.
	reworded bool
}

func (o *overlap) add(a, b *tree.Node) {
	switch a.Kind() {
	case tree.Object:
		others := b.Index()
		for i, members := 0, a.Members(); i < len(members); i++ {
			o.add(&members[i], others.Get(members[i].Name))
		}
	case tree.Array:
		for i, entries := 0, a.Entries(); i < len(entries); i++ {
			o.add(&entries[i], entryAt(b, i))
		}
	default:
		if o.total++; !tree.Equal(a, b) {
			o.reworded = o.reworded || !isAmount(a)
			return
		}
		o.shared++
		o.word = o.word || a.Kind() == tree.String && a.Name != "type" && !a.Blank() && unicode.IsLower(rune(a.Text()[0]))
	}
}

func isAmount(scalar *tree.Node) bool {
	_, err := resource.ParseQuantity(scalar.Text())
	return err == nil
}
