package schema

import "sync"

// Common returns the type by which to compare a value of type from with its
// conversion to type to. What conversion may have moved or renamed is Opaque.
func Common(from, to *Type) *Type {
	if from == to || from.Name != "" && from.Name == to.Name || from.Shape >= RawJSON || from.Shape == Free {
		return from
	}
	if from.Shape != to.Shape || from.Shape == Opaque {
		return Ignored
	}
	pair := [2]*Type{from, to}
	if known, ok := common.Load(pair); ok {
		return known.(*Type)
	}
	own := *from
	if from.Shape != Struct {
		own.Elem = Common(from.Elem, to.Elem)
	}
	own.Fields = nil
	for _, f := range from.Fields {
		shared := *f
		shared.Type = Ignored
		if other := to.Member(f.Name); other != nil {
			shared.Type = Common(f.Type, other)
		}
		own.Fields = append(own.Fields, &shared)
	}
	if !from.Custom && !to.Custom { // custom types do not outlive their scan
		common.Store(pair, &own)
	}
	return &own
}

var common sync.Map
