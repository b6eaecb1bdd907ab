// Package tree is the one form that every object takes, whether it was stored
// as JSON or as protobuf: a JSON value that is decoded only where it is read.
//
// A node keeps the bytes that it came from. So an unread managedFields costs
// nothing, and two versions of an unchanged spec are equal after one memcmp.
//
// Reading a node can decode it, so a tree belongs to one goroutine. Its text
// points into the evidence and into its Reader; clone whatever must outlive them.
package tree

import (
	"hash/maphash"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lacuna-k8s/lacuna/decode/schema"
)

// Kind is the JSON type of a node.
type Kind uint8

// The kinds. Absent is the kind of a nil node.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Object
	Array
)

// encoding is what a node's text holds.
type encoding uint8

const (
	plain      encoding = iota // a scalar's text
	quoted                     // a JSON string with escapes
	jsonRoot                   // JSON whose members are each decoded on their own
	jsonValue                  // JSON that is decoded all at once
	protoValue                 // one protobuf value
	protoRun                   // the consecutive records of a repeated protobuf field
	built                      // nothing: the container was made in memory
)

// A Node is a JSON value. Every method may be called on nil, which is an absent value.
type Node struct {
	Name string // if it is the member of an object

	text     string
	children []Node // past its length lie the members that a repeated name hides
	schema   *schema.Type
	reader   *Reader // nil once decoded
	kind     Kind
	encoding encoding
	depth    uint8 // of a deferred JSON container
}

// Kind returns the node's JSON type.
func (n *Node) Kind() Kind {
	if n == nil {
		return Absent
	}
	return n.kind
}

// Members returns an object's members, each name once.
func (n *Node) Members() []Node { return n.childrenOf(Object) }

// Entries returns an array's entries.
func (n *Node) Entries() []Node { return n.childrenOf(Array) }

// Shadowed returns the members that a later one of the same name replaced.
func (n *Node) Shadowed() []Node {
	members := n.Members()
	return members[len(members):cap(members)]
}

func (n *Node) childrenOf(kind Kind) []Node {
	if n == nil || n.kind != kind {
		return nil
	}
	if n.reader != nil {
		n.reader.decode(n)
	}
	return n.children
}

// Get returns an object's member.
func (n *Node) Get(name string) *Node {
	members := n.Members()
	for i := range members {
		if members[i].Name == name {
			return &members[i]
		}
	}
	return nil
}

// At follows a run of member names.
func (n *Node) At(names ...string) *Node {
	for _, name := range names {
		n = n.Get(name)
	}
	return n
}

// Text returns a string's content or the literal of a number or a bool, and otherwise "".
func (n *Node) Text() string {
	if n == nil || n.kind < Bool || n.kind > String {
		return ""
	}
	if n.reader != nil {
		n.reader.decode(n)
	}
	return n.text
}

// Int returns the integer in a number or a string, and otherwise 0.
func (n *Node) Int() int64 {
	if n.Text() == "" {
		return 0
	}
	if i, err := strconv.ParseInt(n.text, 10, 64); err == nil {
		return i
	}
	return 0
}

// Blank reports whether the node is absent, null or the empty string, without decoding it.
func (n *Node) Blank() bool { return n.Kind() <= Null || n.kind == String && n.text == "" }

// Encoded returns the bytes that an object or an array was read from.
func (n *Node) Encoded() string {
	if n.Kind() < Object {
		return ""
	}
	return n.text
}

// Line returns the line, from 0, on which a node starts in the JSON text of an ancestor.
func (n *Node) Line(ancestor *Node) int {
	start := uintptr(unsafe.Pointer(unsafe.StringData(ancestor.text)))
	for _, part := range []string{n.Name, n.text} {
		if offset := uintptr(unsafe.Pointer(unsafe.StringData(part))) - start; part != "" && offset < uintptr(len(ancestor.text)) {
			return strings.Count(ancestor.text[:offset], "\n")
		}
	}
	return 0
}

// Partial reports whether an object was stored with protobuf fields that the schema lacks.
func (n *Node) Partial() bool { return n.Members() != nil && n.schema == partial }

// partial takes the place of such an object's type once it is decoded.
var partial = new(schema.Type)

// Same reports whether two nodes were read from the same bytes. It is a quick proof of equality.
func Same(a, b *Node) bool {
	return a == b || a != nil && b != nil && a.kind == b.kind && a.encoding == b.encoding && a.encoding != built && a.text == b.text
}

// Hash returns a number that is the same for nodes that are the Same, without decoding them.
func (n *Node) Hash(seed maphash.Seed) uint64 { return maphash.String(seed, n.text) }

// Equal reports whether two nodes are the same JSON value.
func Equal(a, b *Node) bool {
	switch {
	case Same(a, b):
		return true
	case a.Kind() != b.Kind():
		return false
	case a.kind == Array:
		left, right := a.Entries(), b.Entries()
		for i := range min(len(left), len(right)) {
			if !Equal(&left[i], &right[i]) {
				return false
			}
		}
		return len(left) == len(right)
	case a.kind == Object:
		left, right := a.Members(), b.Index()
		for i := range left {
			if !Equal(&left[i], right.Get(left[i].Name)) {
				return false
			}
		}
		return len(left) == len(b.Members())
	}
	return a.Text() == b.Text()
}

// An Index finds many members of one object in linear time.
type Index struct {
	object *Node
	byName map[string]*Node
}

// fewMembers is how many are quicker to search than to hash.
const fewMembers = 32

// Index returns an index of an object's members.
func (n *Node) Index() Index {
	index, members := Index{object: n}, n.Members()
	if len(members) > fewMembers {
		index.byName = make(map[string]*Node, len(members))
		for i := range members {
			index.byName[members[i].Name] = &members[i]
		}
	}
	return index
}

// Get returns a member.
func (x Index) Get(name string) *Node {
	if x.byName != nil {
		return x.byName[name]
	}
	return x.object.Get(name)
}
