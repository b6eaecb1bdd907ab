package tree

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendJSON appends the node as compact JSON. An absent node is null.
func (n *Node) AppendJSON(dst []byte) []byte { return n.encode(dst, false) }

// AppendCanonical appends JSON with sorted members, which is the same for nodes that are Equal.
func (n *Node) AppendCanonical(dst []byte) []byte { return n.encode(dst, true) }

func (n *Node) encode(dst []byte, sorted bool) []byte {
	switch n.Kind() {
	case Absent:
		return append(dst, "null"...)
	case String:
		return AppendString(dst, n.Text())
	case Object:
		members, byName := n.Members(), func(a, b Node) int { return strings.Compare(a.Name, b.Name) }
		if sorted && !slices.IsSortedFunc(members, byName) {
			members = slices.SortedFunc(slices.Values(members), byName)
		}
		dst = append(dst, '{')
		for i := range members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = members[i].encode(append(AppendString(dst, members[i].Name), ':'), sorted)
		}
		return append(dst, '}')
	case Array:
		dst = append(dst, '[')
		for i := range n.Entries() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = n.children[i].encode(dst, sorted)
		}
		return append(dst, ']')
	}
	return append(dst, n.text...)
}

// AppendString appends text as a JSON string. Invalid UTF-8 is replaced, as the API server replaces it.
func AppendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// String returns the node as compact JSON.
func (n *Node) String() string { return string(n.AppendJSON(nil)) }

// MarshalJSON lets a node be part of a larger JSON value.
func (n *Node) MarshalJSON() ([]byte, error) { return n.AppendJSON(nil), nil }

// Value returns the node in the form that apimachinery works on: maps, slices and scalars.
func (n *Node) Value() any {
	switch n.Kind() {
	case Bool:
		return n.text == "true"
	case Number:
		if i, err := json.Number(n.text).Int64(); err == nil {
			return i
		}
		f, _ := json.Number(n.text).Float64()
		return f
	case String:
		return n.Text()
	case Object:
		object := make(map[string]any, len(n.Members()))
		for i := range n.children {
			object[n.children[i].Name] = n.children[i].Value()
		}
		return object
	case Array:
		list := make([]any, len(n.Entries()))
		for i := range list {
			list[i] = n.children[i].Value()
		}
		return list
	}
	return nil
}
