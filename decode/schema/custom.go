package schema

import "sync"

// NewStruct returns the type of an object in a custom resource.
func NewStruct(fields []*Field, open bool) *Type {
	t := (&Type{Shape: Struct, Fields: fields, Open: open, Custom: true}).derive()
	if containers := t.Field("containers"); containers != nil && containers.Type.Entry().Member("image") != nil {
		return borrowKeys(t, PodSpec())
	}
	return t
}

// NewMap returns the type of a map in a custom resource.
func NewMap(elem *Type) *Type { return (&Type{Shape: Map, Elem: elem, Custom: true}).derive() }

// NewList returns the type of a list in a custom resource. It may have no keys.
func NewList(elem *Type, keys []Key) *Type {
	return (&Type{Shape: List, Elem: elem, Keys: keys, Identity: keys, Custom: true}).derive()
}

// NewSet returns the type of a list in a custom resource whose entries are merged by value.
func NewSet(elem *Type) *Type {
	return (&Type{Shape: List, Elem: elem, Strategies: []string{"merge"}, Custom: true}).derive()
}

// ResourceFields returns the fields that every resource has, whatever its CRD lists.
func ResourceFields() []*Field {
	text := &Type{Shape: String, Custom: true}
	return []*Field{{Name: "apiVersion", Type: text}, {Name: "kind", Type: text}, {Name: "metadata", Type: ObjectMeta()}}
}

// Undefined returns the type of a custom resource whose CRD is unknown.
var Undefined = sync.OnceValue(func() *Type { return NewStruct(ResourceFields(), true) })
