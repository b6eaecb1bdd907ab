//go:build e2e

package e2e

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A site is one list of objects in one kind.
type site struct {
	kind  *kind
	outer []hop // from the root of the object to the list's parent
	list  hop
}

// A hop is one field on a path.
type hop struct {
	field  string
	keys   []string // of a keyed list; a path goes through its entry number 0
	sample sample   // of a list
}

// sites walks a kind's Go type for the lists that can be edited. A keyed list
// that is not provided for fails the test, so that a new one is not overlooked.
func sites(t *testing.T, k *kind) []site {
	t.Helper()
	var found []site
	var walk func(reflect.Type, []hop)
	walk = func(parent reflect.Type, outer []hop) {
		for f := range parent.Fields() {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			inner := f.Type
			if inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
				inner = inner.Elem()
			}
			if !f.IsExported() || inner.Kind() != reflect.Struct || name == "status" || name == "metadata" && len(outer) > 0 {
				continue
			}
			h := hop{field: name, keys: strings.FieldsFunc(f.Tag.Get("patchMergeKey"), func(r rune) bool { return r == ',' })}
			switch known, ok := samples[inner.Name()]; {
			case name == "":
				walk(inner, outer)
			case f.Type.Kind() != reflect.Slice:
				walk(inner, append(slices.Clip(outer), h))
			case ok:
				h.sample = known
				found = append(found, site{k, outer, h})
				if len(h.keys) > 0 {
					walk(inner, append(slices.Clip(outer), h))
				}
			case len(h.keys) > 0 && !slices.Contains(notEditable, inner.Name()):
				t.Errorf("%s.%s is a keyed list, and there is no sample of %s", parent.Name(), name, inner.Name())
			}
		}
	}
	walk(k.shape, nil)
	return found
}

func (s site) keyed() bool { return len(s.list.keys) > 0 }

// key returns an entry's key as a finding spells it, or "" if a part is missing.
func (h hop) key(entry object) string {
	var parts []string
	for _, field := range h.keys {
		if value := entry[field]; value == nil || value == "" || value == 0.0 {
			return ""
		}
		parts = append(parts, fmt.Sprintf("%s=%v", field, entry[field]))
	}
	return strings.Join(parts, ",")
}

// onlyKey returns an entry with nothing but its key.
func (h hop) onlyKey(entry object) object {
	bare := object{}
	for _, field := range h.keys {
		bare[field] = entry[field]
	}
	return bare
}

// steps returns the fields that lead to the list, with a suffix on each outer list for its entry.
func (s site) steps(suffix func(hop) string) []string {
	var steps []string
	for _, h := range s.outer {
		step := h.field
		if len(h.keys) > 0 {
			step += suffix(h)
		}
		steps = append(steps, step)
	}
	return append(steps, s.list.field)
}

// path returns the list's path as a finding spells it.
func (s site) path() string {
	return strings.Join(s.steps(func(h hop) string { return "[" + h.key(h.sample.entry(0)) + "]" }), ".")
}

// pointer returns the list's path as a JSON Patch spells it.
func (s site) pointer() string {
	return "/" + strings.Join(s.steps(func(hop) string { return "/0" }), "/")
}

// read returns the list as an object has it.
func (s site) read(o any) []object { return entries(o, s.steps(func(hop) string { return "" })...) }

// fragment returns an object that holds only the list, inside whole outer entries.
func (s site) fragment(list []object) object {
	return s.nest(object{s.list.field: list}, func(h hop) object { return h.sample.entry(0) })
}

// strategic returns a patch that puts these fields beside the list, and names outer entries by key.
func (s site) strategic(fields object) object {
	return s.nest(fields, func(h hop) object { return h.onlyKey(h.sample.entry(0)) })
}

func (s site) nest(inner object, host func(hop) object) object {
	for _, h := range slices.Backward(s.outer) {
		if len(h.keys) > 0 {
			inner = object{h.field: []object{overlay(host(h), inner)}}
		} else {
			inner = object{h.field: inner}
		}
	}
	return inner
}
