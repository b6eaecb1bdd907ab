package tree

import (
	"slices"
	"strconv"
)

// The functions here make new trees that share nodes with old ones, which they leave as they are.

// NewString returns a string.
func NewString(text string) *Node { return &Node{kind: String, text: text} }

// NewInt returns a number.
func NewInt(i int64) *Node { return &Node{kind: Number, text: strconv.FormatInt(i, 10)} }

// NewObject returns an object with these members, which have distinct names.
func NewObject(members ...Node) *Node {
	return &Node{kind: Object, encoding: built, children: slices.Clip(members)}
}

// NewArray returns an array with these entries.
func NewArray(entries ...Node) *Node { return &Node{kind: Array, encoding: built, children: entries} }

// Named returns the node as a member.
func (n *Node) Named(name string) Node {
	member := *n
	member.Name = name
	return member
}

// With returns the object with the value at a run of member names replaced, or
// removed if value is nil. Objects on the way are made as needed.
func (n *Node) With(value *Node, names ...string) *Node {
	if len(names) == 0 {
		return value
	}
	old := n.Get(names[0])
	if old == nil && value == nil {
		return n
	}
	members := slices.Clone(n.Members())
	at := slices.IndexFunc(members, func(m Node) bool { return m.Name == names[0] })
	switch value = old.With(value, names[1:]...); {
	case value == nil:
		members = slices.Delete(members, at, at+1)
	case old == nil:
		members = append(members, value.Named(names[0]))
	default:
		members[at] = value.Named(names[0])
	}
	return NewObject(members...)
}
