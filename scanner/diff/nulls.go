package diff

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// A Null is a member of a custom resource that is null.
type Null struct {
	Path Path
	Type *schema.Type
	Node *tree.Node
}

// Nulls returns those of an object's nulls that could be objects or lists, outside its status.
func Nulls(root *tree.Node, t *schema.Type) []Null {
	var room [16]Step
	return slices.DeleteFunc(NullsAt(room[:0], root, t), func(null Null) bool { return null.Type.Shape > schema.List })
}

// NullsAt returns the nulls in a value that is meant for a path.
func NullsAt(path Path, value *tree.Node, t *schema.Type) []Null {
	return appendNulls(nil, path, value, t)
}

func appendNulls(nulls []Null, path Path, node *tree.Node, t *schema.Type) []Null {
	switch {
	case t == nil || !t.Custom || len(path) == 1 && path[0].Field == "status":
		return nulls
	case node.Kind() == tree.Null && path.Last().List == nil:
		return append(nulls, Null{path.To(), t, node})
	case node.Encoded() != "" && !strings.Contains(node.Encoded(), "null"):
		return nulls
	}
	for i, members := 0, node.Members(); i < len(members); i++ {
		nulls = appendNulls(nulls, append(path, Step{Field: members[i].Name}), &members[i], t.Member(members[i].Name))
	}
	for i, entries := 0, node.Entries(); i < len(entries); i++ {
		nulls = appendNulls(nulls, append(path, Step{List: t, Entry: &entries[i], Index: i}), &entries[i], t.Entry())
	}
	return nulls
}
