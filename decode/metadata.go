package decode

import (
	"strings"
	"time"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// LastAppliedKey is the annotation in which kubectl apply keeps its manifest.
const LastAppliedKey = "kubectl.kubernetes.io/last-applied-configuration"

// LastApplied returns the annotation that holds an object's manifest, or nil.
func LastApplied(object *tree.Node) *tree.Node {
	return object.At("metadata", "annotations", LastAppliedKey)
}

// Manifest returns the manifest in a last-applied annotation. It is nil if the
// annotation is unreadable, or if a controller copied it from another object.
func Manifest(annotation *tree.Node, kind, name string, r *tree.Reader) *tree.Node {
	manifest := r.Untrusted(annotation.Text())
	declared := nameOf(manifest)
	generated := declared != "" && manifest.At("metadata", "name").Blank() && strings.HasPrefix(name, declared)
	if manifest.Get("kind").Text() != kind || declared != name && !generated {
		return nil
	}
	return manifest
}

// An Owner is the controller of an object.
type Owner struct {
	Ref
	APIVersion, Kind, UID string
}

// ControllerOf returns the owner that controls an object in a namespace.
func ControllerOf(object *tree.Node, namespace string) (Owner, bool) {
	owners := object.At("metadata", "ownerReferences").Entries()
	for i := range owners {
		if o := &owners[i]; o.Get("controller").Text() == "true" {
			apiVersion, kind := o.Get("apiVersion").Text(), o.Get("kind").Text()
			return Owner{RefOfKind(apiVersion, kind, namespace, o.Get("name").Text()), apiVersion, kind, o.Get("uid").Text()}, true
		}
	}
	return Owner{}, false
}

// Copies reports whether the owner is a built-in workload, whose children are copies of its template.
func (o Owner) Copies() bool {
	kind := schema.KindNamed(o.Kind)
	return kind != nil && !o.Custom() && len(schema.PodSpecPath(kind.Type)) > 1
}

// A Manager is one entry of an object's managedFields.
type Manager struct {
	Name        string
	Applies     bool // by server-side apply
	Subresource string
	APIVersion  string
	Time        time.Time // of its last write that added or changed a field, in whole seconds
	Fields      *tree.Node
}

// Managers returns an object's managedFields.
func Managers(object *tree.Node) []Manager {
	entries := object.At("metadata", "managedFields").Entries()
	managers := make([]Manager, len(entries))
	for i := range entries {
		e := &entries[i]
		managers[i] = Manager{
			Name: e.Get("manager").Text(), Applies: e.Get("operation").Text() == "Apply", Subresource: e.Get("subresource").Text(),
			APIVersion: e.Get("apiVersion").Text(), Time: TimeOf(e.Get("time")), Fields: e.Get("fieldsV1"),
		}
	}
	return managers
}

// TimeOf returns the time in a field, or the zero time.
func TimeOf(field *tree.Node) time.Time {
	if field.Blank() {
		return time.Time{}
	}
	return parseTime(field.Text(), "")
}
