package schema

import (
	"slices"
	"sync"
)

// EmbeddedPodSpec returns the type of a pod spec found in free-form content.
var EmbeddedPodSpec = sync.OnceValue(func() *Type { return borrowKeys(Anything, PodSpec()) })

// borrowKeys returns t with the list keys of model, wherever the two have the
// same shape. Many CRDs embed a pod spec without its keys, yet their
// controllers copy it into workloads where the keys apply.
func borrowKeys(t, model *Type) *Type {
	if !model.Keyed || t.Shape != Free && t.Shape != model.Shape {
		return t
	}
	own := *t
	own.Shape = model.Shape
	if model.Shape != Struct {
		own.Elem = Anything
		if t.Elem != nil {
			own.Elem = t.Elem
		}
		own.Elem = borrowKeys(own.Elem, model.Elem)
		if len(t.Keys) == 0 && len(model.Keys) > 0 && own.Elem.Member(model.Keys[0].Name) != nil {
			own.Keys, own.Identity, own.Borrowed = model.Keys, model.Identity, true
		}
		return own.derive()
	}
	own.Open = t.Open || t.Shape == Free
	own.Fields = slices.Clone(t.Fields)
	for _, f := range model.Fields {
		if member := t.Member(f.Name); member != nil && f.Type.Keyed {
			own.Fields = slices.DeleteFunc(own.Fields, func(old *Field) bool { return old.Name == f.Name })
			own.Fields = append(own.Fields, &Field{Name: f.Name, Type: borrowKeys(member, f.Type)})
		}
	}
	return own.derive()
}

// PodSpecPath returns the fields that lead from a built-in type to the pod spec in it, or nil.
func PodSpecPath(t *Type) []string {
	if path, ok := podSpecPaths.Load(t); ok {
		return path.([]string)
	}
	var path []string
	for _, f := range t.Fields {
		if below := PodSpecPath(f.Type); below != nil || f.Type.Name == PodSpec().Name {
			path = append([]string{f.Name}, below...)
			break
		}
	}
	podSpecPaths.Store(t, path)
	return path
}

var podSpecPaths sync.Map
