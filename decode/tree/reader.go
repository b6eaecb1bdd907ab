package tree

import (
	"errors"
	"slices"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// MaxDepth is the deepest nesting that is decoded. The API server has the same limit.
const MaxDepth = 10000

// The reasons for which a part of a tree can turn out to be unreadable.
var (
	ErrJSON     = errors.New("malformed JSON")
	ErrProtobuf = errors.New("malformed protobuf")
	ErrDepth    = errors.New("values nested more than 10000 deep")
)

// A Reader makes trees. It hands out nodes from slabs, so that a worker which
// resets it between objects allocates nothing. The zero value is ready for use.
type Reader struct {
	// Err is the first fault met in any of its trees. The faulty part reads as empty.
	Err error
	// Partial says that an object held protobuf fields that the schema lacks.
	Partial bool

	shared map[sharing][]Node
	nodes  []Node
	bytes  []byte
	stack  []Node // the children of the containers being decoded
}

// Reset ends the life of the reader's trees, and reuses their memory.
func (r *Reader) Reset() {
	*r = Reader{nodes: r.nodes[:0], bytes: r.bytes[:0], stack: r.stack[:0]}
}

// Share makes equal parts of its trees use the same nodes, until it is reset. That
// costs a hash for each part, and pays where there are many versions of one object.
func (r *Reader) Share() {
	if r.shared == nil {
		r.shared = map[sharing][]Node{}
	}
}

type sharing struct {
	text   string
	schema *schema.Type
}

const (
	maxNodeSlab = 1 << 14
	maxByteSlab = 1 << 20
	maxShared   = 1 << 14
	// sharedDepth bounds how often one byte is skipped on the way down, a level at a time.
	sharedDepth = 12
)

// push adds a node to the stack, to be filled in where it lies.
func (r *Reader) push(name string) *Node {
	if len(r.stack) == cap(r.stack) {
		r.stack = slices.Grow(r.stack, 32)
	}
	r.stack = r.stack[:len(r.stack)+1]
	n := &r.stack[len(r.stack)-1]
	*n = Node{}
	n.Name = name
	return n
}

// settle moves the stack's nodes from mark on to their final place.
func (r *Reader) settle(mark int) []Node {
	count := len(r.stack) - mark
	if count > cap(r.nodes)-len(r.nodes) || r.nodes == nil {
		r.nodes = make([]Node, 0, max(count, min(2*cap(r.nodes), maxNodeSlab), 32))
	}
	start := len(r.nodes)
	r.nodes = append(r.nodes, r.stack[mark:]...)
	r.stack = r.stack[:mark]
	return r.nodes[start:len(r.nodes):len(r.nodes)]
}

// stackInPlace starts a stack in the slab itself, which spares settle its copy, and returns
// the one to put back. Nothing else may settle meanwhile, as holds for one level of protobuf.
func (r *Reader) stackInPlace() (outer []Node) {
	outer, r.stack = r.stack, r.nodes[len(r.nodes):]
	return outer
}

// pop settles the node on top of the stack, as the root of a tree.
func (r *Reader) pop() *Node { return &r.settle(len(r.stack) - 1)[0] }

// room returns an empty slice to append at most size bytes to. Pass the result to keep.
func (r *Reader) room(size int) []byte {
	if size > cap(r.bytes)-len(r.bytes) {
		r.bytes = make([]byte, 0, max(size, min(2*cap(r.bytes), maxByteSlab), 256))
	}
	return r.bytes[len(r.bytes) : len(r.bytes) : len(r.bytes)+size]
}

func (r *Reader) keep(text []byte) string {
	r.bytes = r.bytes[:min(len(r.bytes)+len(text), cap(r.bytes))]
	return jsonwalk.View(text)
}

func (r *Reader) fail(err error) {
	if r.Err == nil {
		r.Err = err
	}
}

func (r *Reader) decode(n *Node) {
	n.reader = nil
	if r.shared == nil || n.kind < Object {
		r.decodeAnew(n)
		return
	}
	key := sharing{n.text, n.schema}
	if n.children = r.shared[key]; n.children == nil {
		if len(r.shared) == maxShared { // a version is most like the ones just before it
			clear(r.shared)
		}
		if r.decodeAnew(n); n.schema != partial {
			r.shared[key] = n.children
		}
	}
}

func (r *Reader) decodeAnew(n *Node) {
	switch n.encoding {
	case quoted:
		n.text, n.encoding = r.keep(jsonwalk.AppendUnquoted(r.room(len(n.text)), n.text)), plain
	case jsonRoot, jsonValue:
		cursor, how := jsonwalk.New(n.text), deep
		if n.encoding == jsonRoot || r.shared != nil && n.depth < sharedDepth {
			how = shallow
		}
		if n.children = r.jsonChildren(&cursor, n.kind, how, int(n.depth)+1); !cursor.Done() {
			r.fail(ErrJSON)
		}
	default:
		r.decodeProtobuf(n)
	}
}
