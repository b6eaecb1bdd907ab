package schema

import "sync"

// Common returns the type by which to compare a built-in value of type from with
// its conversion to type to. What conversion may have moved or renamed is Opaque.
func Common(from, to *Type) *Type {
	pair := [2]*Type{from, to}
	known, ok := commons.Load(pair)
	if !ok {
		known, _ = commons.LoadOrStore(pair, common(from, to, map[[2]*Type]*Type{}))
	}
	return known.(*Type)
}

var commons sync.Map

const objectMeta = "meta.v1.ObjectMeta"

func common(from, to *Type, begun map[[2]*Type]*Type) *Type {
	pair := [2]*Type{from, to}
	switch {
	case from.Name != "" && from.Name == to.Name && from.Name != objectMeta || from.Shape >= RawJSON:
		return from
	case from.Shape != to.Shape || from.Shape == Opaque:
		return Ignored
	case begun[pair] != nil: // a type that contains itself
		return begun[pair]
	}
	own := *from
	begun[pair], own.Fields = &own, nil
	if from.Shape != Struct {
		own.Elem = common(from.Elem, to.Elem, begun)
	}
	for _, f := range from.Fields {
		shared := *f
		shared.Type = Ignored
		// An older version carries the fields that it lacks in annotations.
		if other := to.Member(f.Name); other != nil && (from.Name != objectMeta || f.Name != "annotations") {
			shared.Type = common(f.Type, other, begun)
		}
		own.Fields = append(own.Fields, &shared)
	}
	return &own
}
