package tree

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// JSON returns the tree of a JSON value, or nil for empty text.
func (r *Reader) JSON(text string) *Node {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return nil
	case text[0] == '{':
		return r.root(Node{kind: Object, text: text, encoding: jsonRoot, reader: r})
	}
	cursor := jsonwalk.New(text)
	if r.pushJSON(&cursor, "", true, 0); !cursor.Done() {
		r.fail(ErrJSON)
	}
	return &r.settle(len(r.stack) - 1)[0]
}

// pushJSON puts the cursor's next value on the stack. A deferred container is only skipped.
func (r *Reader) pushJSON(c *jsonwalk.Cursor, name string, deferred bool, depth int) {
	n := Node{Name: name}
	switch first := c.Peek(); first {
	case '"':
		text, escaped := c.Quoted()
		if n.kind = String; escaped {
			n.text, n.encoding, n.reader = text, quoted, r
		} else if text != "" {
			n.text = text[1 : len(text)-1]
		}
	case '{', '[':
		n.kind, n.encoding = Object, jsonValue
		if first == '[' {
			n.kind = Array
		}
		switch start := c.Offset(); {
		case depth > MaxDepth:
			r.fail(ErrDepth)
			n.text = c.Skip()
		case deferred:
			n.text, n.reader = c.Skip(), r
		default:
			n.children = r.jsonChildren(c, &n, depth+1)
			n.text = c.Since(start)
		}
	case 'n':
		n.kind, n.text = Null, c.Skip()
	case 't', 'f':
		n.kind, n.text = Bool, c.Skip()
	default:
		n.kind, n.text = Number, c.Skip()
	}
	r.stack = append(r.stack, n)
}

func (r *Reader) jsonChildren(c *jsonwalk.Cursor, n *Node, depth int) []Node {
	mark := len(r.stack)
	if n.kind == Array {
		for c.Enter('['); c.Element(); {
			r.pushJSON(c, "", false, depth)
		}
		return r.settle(mark)
	}
	var seen, repeats uint64 // a one-word Bloom filter of the names
	c.Enter('{')
	for name, ok := c.Member(); ok; name, ok = c.Member() {
		bit := uint64(1)
		if last := len(name) - 1; last >= 0 {
			bit <<= (uint(last)*5 + uint(name[0])*3 + uint(name[last])) % 64
		}
		repeats |= seen & bit
		seen |= bit
		// managedFields is most of an object's metadata, and is seldom read.
		r.pushJSON(c, name, n.encoding == jsonRoot || name == "managedFields", depth)
	}
	if repeats != 0 {
		return hideShadowed(r.settle(mark))
	}
	return r.settle(mark)
}

// hideShadowed keeps the last member of each name, as the API server does, and
// moves the others past the end of the slice.
func hideShadowed(members []Node) []Node {
	if len(members) <= fewMembers && !repeatsName(members) {
		return members
	}
	last := make(map[string]int, len(members))
	for i := range members {
		last[members[i].Name] = i
	}
	if len(last) == len(members) {
		return members
	}
	var kept, hidden []Node
	for i, member := range members {
		if last[member.Name] == i {
			kept = append(kept, member)
		} else {
			hidden = append(hidden, member)
		}
	}
	copy(members, slices.Concat(kept, hidden))
	return members[:len(kept)]
}

func repeatsName(members []Node) bool {
	for i := range members {
		for j := range i {
			if members[i].Name == members[j].Name {
				return true
			}
		}
	}
	return false
}
