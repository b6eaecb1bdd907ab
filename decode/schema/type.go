// Package schema describes the shape of Kubernetes objects: their fields, how
// protobuf numbers them, and the keys of their lists.
//
// A list has two keys, which can differ. Its merge key is what a strategic
// patch matches entries by (port); its identity is what the API tells entries
// apart by (port and protocol). Most silent losses come from that difference,
// or from a merge key that nothing validates as unique.
//
// Built-in kinds come from builtin.txt, which is generated from k8s.io/api.
// Custom kinds are built from the CRDs in the evidence. Types are immutable
// and may be shared between goroutines.
package schema

import "slices"

// Shape is the outline of a type.
type Shape uint8

// The shapes. Those from String on are scalars in JSON.
const (
	Free   Shape = iota // any JSON value
	Opaque              // a value that cannot be compared with another, so is never judged
	Struct
	Map
	List
	RawJSON // a protobuf message that holds JSON
	String
	Bytes
	Bool
	Int
	Time
	MicroTime
	Duration
	Quantity
	IntOrString
)

// A Type describes a value.
type Type struct {
	Name  string // of a built-in struct, such as "core.v1.PodSpec"
	Shape Shape
	// Fields are a struct's members, those of inlined structs included.
	Fields []*Field
	Elem   *Type // of a map, of a list, or of the members that a struct does not list

	// NullWhenUnset names the fields that JSON shows as null when protobuf has nothing.
	NullWhenUnset []string

	// Keys name a list's entries: its merge key if it has one, or else its identity.
	Keys     []Key
	Identity []Key
	// Strategies are a field's strategic merge strategies: merge, retainKeys or replace.
	Strategies []string
	// Default is the JSON of the entries that a CRD gives a list which nobody sets.
	Default string

	Open     bool // a struct that keeps members it does not list
	Custom   bool // part of a custom resource
	Nullable bool // its CRD allows null
	Borrowed bool // a list whose keys are those of the pod spec that it resembles, not its CRD's
	Keyed    bool // a keyed list may lie at or below it
	Wrapped  bool // a list that protobuf keeps in a message of its own

	numbered []*Field
}

// A Field is a member of a struct.
type Field struct {
	Name      string // empty for an inlined struct
	Number    int    // in protobuf; 0 if protobuf never stores it
	Type      *Type
	Pointer   bool // false, 0 and "" differ from unset
	OmitEmpty bool
}

// A Key is one field of a list's key.
type Key struct {
	Name    string
	Default string // what an entry that leaves the field out has
}

// The types of values that no schema describes.
var (
	// Anything is free-form content of a custom resource.
	Anything = &Type{Custom: true, Keyed: true}
	// Ignored is content that is not to be judged.
	Ignored = &Type{Shape: Opaque}
)

// Field returns a struct's field, or nil.
func (t *Type) Field(name string) *Field {
	for _, f := range t.Fields {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Numbered returns the field that protobuf stores under a number, or nil.
func (t *Type) Numbered(number uint64) *Field {
	if number >= uint64(len(t.numbered)) {
		return nil
	}
	return t.numbered[number]
}

// Member returns the type of an object's member, or nil if the server would not keep it.
func (t *Type) Member(name string) *Type {
	switch t.Shape {
	case Struct:
		if f := t.Field(name); f != nil {
			return f.Type
		}
		if t.Open {
			return Anything
		}
		return t.Elem
	case Map:
		return t.Elem
	case Free:
		return t
	}
	return Ignored
}

// Entry returns the type of a list's entries.
func (t *Type) Entry() *Type {
	switch t.Shape {
	case List:
		return t.Elem
	case Free:
		return t
	}
	return Ignored
}

// Fits reports whether an object, a list or else a scalar can have the type.
func (t *Type) Fits(object, list bool) bool {
	return t.Shape == Free || object == (t.Shape == Struct || t.Shape == Map) && list == (t.Shape == List)
}

// Merges reports whether a strategic patch merges into this list and does not replace it.
func (t *Type) Merges() bool { return slices.Contains(t.Strategies, "merge") }

// derive fills in what follows from the type's parts.
func (t *Type) derive() *Type {
	t.Keyed = len(t.Keys) > 0 || t.Open || t.Shape == Free || t.Elem != nil && t.Elem.Keyed ||
		slices.ContainsFunc(t.Fields, func(f *Field) bool { return f.Type.Keyed })
	return t
}
