package diff

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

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
		if lenient {
			sent, stored = withoutNulls(sent), withoutNulls(stored)
		}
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

func withoutNulls(list *tree.Node) *tree.Node {
	return tree.NewArray(slices.DeleteFunc(slices.Clone(list.Entries()), func(entry tree.Node) bool { return entry.Kind() == tree.Null })...)
}

// Empty reports whether a value says nothing, so that the server loses nothing
// by leaving it out. False and zero say something only behind a pointer, which
// a field that the schema lacks is taken to be, or in a custom resource.
func Empty(value *tree.Node, t *schema.Type, pointer bool) bool {
	switch value.Kind() {
	case tree.Object:
		for i, members := 0, value.Members(); i < len(members); i++ {
			m := &members[i]
			if IsDirective(t, m.Name) {
				continue
			}
			member, field := t.Member(m.Name), t.Field(m.Name)
			if !Empty(m, cmp.Or(member, t), member == nil && pointer || field != nil && field.Pointer) {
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
