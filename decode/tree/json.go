package tree

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// JSON returns the tree of a JSON value, or nil for empty text.
func (r *Reader) JSON(text string) *Node {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	cursor := jsonwalk.New(text)
	root := r.Next(&cursor)
	if !cursor.Done() {
		r.fail(ErrJSON)
	}
	return root
}

// Untrusted is like JSON for text that any user can fill with anything, such as
// an annotation. Malformed text is no fault of the evidence, and gives nil.
func (r *Reader) Untrusted(text string) *Node {
	earlier, cursor := r.Err, jsonwalk.New(text)
	if r.shared != nil {
		r.pushJSON(&cursor, "", shallow, 0)
	} else {
		r.pushJSON(&cursor, "", deep, 0)
	}
	root := r.pop()
	if r.Err = earlier; !cursor.Done() {
		return nil
	}
	return root
}

// Later is like JSON, but does not look into an object until it is read.
func (r *Reader) Later(text string) *Node {
	if !strings.HasPrefix(text, "{") {
		return r.JSON(text)
	}
	n := r.push("")
	n.kind, n.text, n.encoding, n.reader = Object, text, jsonRoot, r
	return r.pop()
}

// Next consumes the cursor's next value and returns its tree. It reads an
// object's header in the same pass that finds its end.
func (r *Reader) Next(c *jsonwalk.Cursor) *Node {
	r.pushJSON(c, "", shallow, 0)
	return r.pop()
}

// effort is how much of a container is decoded now.
type effort uint8

const (
	deferred effort = iota // nothing
	shallow                // its own members
	deep                   // all
)

// pushJSON puts the cursor's next value on the stack.
func (r *Reader) pushJSON(c *jsonwalk.Cursor, name string, how effort, depth int) {
	n := r.push(name)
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
		case how == deferred:
			n.text, n.reader, n.depth = c.Skip(), r, uint8(depth)
		default:
			children := r.jsonChildren(c, n.kind, how, depth+1)
			n = &r.stack[len(r.stack)-1] // the stack may have moved
			n.children, n.text = children, c.Since(start)
		}
	case 'n':
		n.kind, n.text = Null, c.Skip()
	case 't', 'f':
		n.kind, n.text = Bool, c.Skip()
	default:
		n.kind, n.text = Number, c.Skip()
	}
}

func (r *Reader) jsonChildren(c *jsonwalk.Cursor, kind Kind, how effort, depth int) []Node {
	mark := len(r.stack)
	if kind == Array {
		if how == shallow {
			how = deferred
		}
		for c.Enter('['); c.Element(); {
			r.pushJSON(c, "", how, depth)
		}
		return r.settle(mark)
	}
	var seen Sieve
	repeats := false
	c.Enter('{')
	for name, ok := c.Member(); ok; name, ok = c.Member() {
		repeats = seen.Repeats(name) || repeats
		switch {
		case how == deep:
			r.pushJSON(c, name, deep, depth)
		case depth == 1 && name == "metadata":
			r.pushJSON(c, name, shallow, depth)
		default:
			r.pushJSON(c, name, deferred, depth)
		}
	}
	if repeats {
		return hideShadowed(r.settle(mark))
	}
	return r.settle(mark)
}

// A Sieve is a small Bloom filter, which spares most short lists a search for repeats.
type Sieve [4]uint64

// Repeats adds a name, and reports whether it may have been added before.
func (s *Sieve) Repeats(name string) bool {
	var hash uint8
	if last := len(name) - 1; last >= 0 {
		hash = uint8(last)*37 + name[0]*11 + name[last/2]*5 + name[last]
	}
	before := s[hash/64]
	s[hash/64] |= 1 << (hash % 64)
	return s[hash/64] == before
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
