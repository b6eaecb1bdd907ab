// Package diff compares trees as Kubernetes would, matching list entries by key
// and not by position. It answers three questions, and judges nothing:
//
//   - Faults: which lists of one object have a repeated or an empty key?
//   - Between and Losses: what changed, and what left, from one version to the next?
//   - Unstored: what was sent, or is declared, but is not in the stored object?
//
// The screen asks them to see whether there is any answer, and the rules to
// see what it is. They allocate only when there is one.
package diff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// A Path leads from an object's root to a value.
type Path []Step

// A Step goes to a member of an object or, if List is set, to an entry of a list.
type Step struct {
	Field string
	List  *schema.Type
	Entry *tree.Node
	Index int
}

// Fields returns the path through a run of member names.
func Fields(names ...string) Path {
	path := make(Path, len(names))
	for i, name := range names {
		path[i].Field = name
	}
	return path
}

// ParsePath follows member names and indexes through a type, naming entries from
// object where it has them. It returns the type at the end, or nil if there is no such path.
func ParsePath(parts []string, t *schema.Type, object *tree.Node) (Path, *schema.Type) {
	var path Path
	for _, part := range parts {
		if part == "-" && object.Kind() == tree.Array { // the entry that a JSON Patch appended
			part = strconv.Itoa(max(len(object.Entries())-1, 0))
		}
		if index, err := strconv.Atoi(part); err == nil && (t.Shape == schema.List || object.Kind() == tree.Array) {
			object = entryAt(object, index)
			path, t = append(path, Step{List: t, Entry: object, Index: index}), t.Entry()
			continue
		}
		if t.Shape == schema.List { // the errors of older servers leave indexes out
			t, object = t.Elem, nil
		}
		if path, t, object = append(path, Step{Field: part}), t.Member(part), object.Get(part); t == nil {
			return nil, nil
		}
	}
	return path, t
}

// TypeIn returns the type at the path below a root type, or nil.
func (p Path) TypeIn(t *schema.Type) *schema.Type {
	for _, step := range p {
		if step.List != nil {
			t = t.Entry()
		} else if t = t.Member(step.Field); t == nil {
			return nil
		}
	}
	return t
}

func (s Step) keyed() bool { return len(s.List.Keys) > 0 && !Keyless(s.List, s.Entry) }

// String returns the path as "spec.containers[name=app].args[0]".
func (p Path) String() string {
	var out strings.Builder
	for i, step := range p {
		switch {
		case step.List == nil:
			if i > 0 {
				out.WriteByte('.')
			}
			out.WriteString(step.Field)
		case step.keyed():
			out.WriteString("[" + Label(step.List, step.Entry) + "]")
		default:
			out.WriteString("[" + strconv.Itoa(step.Index) + "]")
		}
	}
	return out.String()
}

// To returns a copy of the path, with more steps.
func (p Path) To(steps ...Step) Path { return slices.Concat(p, steps) }

// Parent returns the path without its last step.
func (p Path) Parent() Path { return p[: len(p)-1 : len(p)-1] }

// Last returns the last step.
func (p Path) Last() Step { return p[len(p)-1] }

// Field returns the last member name on the path.
func (p Path) Field() string {
	for _, step := range slices.Backward(p) {
		if step.List == nil {
			return step.Field
		}
	}
	return ""
}

// Under returns the rest of the path, if it starts with these member names.
func (p Path) Under(names ...string) (rest Path, ok bool) {
	if len(p) < len(names) || !slices.Equal(p[:len(names)], Fields(names...)) {
		return nil, false
	}
	return p[len(names):], true
}

// Find returns the value at the path in another version of the object, or nil.
func (p Path) Find(root *tree.Node) *tree.Node {
	for _, step := range p {
		root, _ = step.Follow(root)
	}
	return root
}

// Follow takes the step from a node. For an entry it also returns the position.
func (s Step) Follow(from *tree.Node) (*tree.Node, int) {
	if s.List == nil {
		return from.Get(s.Field), 0
	}
	entries := from.Entries()
	if 0 <= s.Index && s.Index < len(entries) && (!s.keyed() || SameIdentity(s.List, s.Entry, &entries[s.Index])) {
		return &entries[s.Index], s.Index
	}
	for i := range entries {
		if s.keyed() && SameIdentity(s.List, s.Entry, &entries[i]) {
			return &entries[i], i
		}
	}
	return nil, 0
}

// With returns a tree with the value at the path replaced, or removed if it is
// nil. The path ends in a member, and the tree has the entries on it.
func (p Path) With(root, value *tree.Node) *tree.Node {
	if len(p) == 0 {
		return value
	}
	next, index := p[0].Follow(root)
	if p[0].List == nil {
		return root.With(p[1:].With(next, value), p[0].Field)
	}
	entries := slices.Clone(root.Entries())
	entries[index] = *p[1:].With(next, value)
	return tree.NewArray(entries...)
}

// Nearest returns the value at the longest part of the path that an object has.
func (p Path) Nearest(root *tree.Node) *tree.Node {
	_, steps := p.Pointer(root)
	return p[:steps].Find(root)
}

// Pointer returns the JSON pointer of the longest part of the path that an object has, and that part's length.
func (p Path) Pointer(root *tree.Node) (pointer string, steps int) {
	for i, step := range p {
		next, index := step.Follow(root)
		if next == nil {
			return pointer, i
		}
		if root = next; step.List == nil {
			pointer += "/" + EscapePointer(step.Field)
		} else {
			pointer += "/" + strconv.Itoa(index)
		}
	}
	return pointer, len(p)
}

// EscapePointer returns a member name as a part of a JSON pointer.
func EscapePointer(name string) string { return pointerEscaper.Replace(name) }

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")
