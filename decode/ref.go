package decode

import (
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
)

// A Ref is the name of an object. Every kind of evidence spells one object's Ref alike.
type Ref struct {
	// Group is that of a custom resource. It is empty for a built-in resource,
	// which several groups can serve from one place in etcd.
	Group     string
	Resource  string
	Namespace string
	Name      string
}

// NewRef returns the Ref of an object served by any group.
func NewRef(group, resource, namespace, name string) Ref {
	if group != "" && schema.BuiltinGroup(group) {
		group = ""
	}
	if resource == "namespaces" && group == "" {
		namespace = "" // audit events give a Namespace itself as its namespace
	}
	return Ref{group, resource, namespace, name}
}

// RefOfKind is like NewRef, for manifests and owner references, which name a
// kind. A custom kind's plural is guessed as kubebuilder would.
func RefOfKind(apiVersion, kind, namespace, name string) Ref {
	group, _ := schema.SplitAPIVersion(apiVersion)
	if known := schema.KindNamed(kind); known != nil && schema.BuiltinGroup(group) {
		return Ref{"", known.Resource, namespace, name}
	}
	plural := strings.ToLower(kind)
	switch stem, y := strings.CutSuffix(plural, "y"); {
	case y && strings.TrimRight(stem, "aeiou") == stem:
		plural = stem + "ies"
	case strings.HasSuffix(plural, "s"), strings.HasSuffix(plural, "x"), strings.HasSuffix(plural, "ch"), strings.HasSuffix(plural, "sh"):
		plural += "es"
	default:
		plural += "s"
	}
	return NewRef(group, plural, namespace, name)
}

// Custom reports whether the object is a custom resource.
func (r Ref) Custom() bool { return r.Group != "" }

// APIGroup returns the group that users know the object by.
func (r Ref) APIGroup() string {
	if known := schema.KindOfResource(r.Resource); known != nil && !r.Custom() {
		return known.Group
	}
	return r.Group
}

// Clone returns a Ref that outlives the evidence.
func (r Ref) Clone() Ref {
	return Ref{strings.Clone(r.Group), strings.Clone(r.Resource), strings.Clone(r.Namespace), strings.Clone(r.Name)}
}

// refOfKey reads an etcd key: /PREFIX/[GROUP/]RESOURCE/[NAMESPACE/]NAME. The
// prefix can be configured; standard says that it is one that Kubernetes or OpenShift use.
func refOfKey(key string) (ref Ref, standard bool) {
	rest, standard := strings.CutPrefix(key, "/registry/")
	if !standard {
		_, rest, standard = strings.Cut(key, "/registry/")
	}
	if !standard {
		var prefix string
		prefix, rest, _ = strings.Cut(strings.TrimPrefix(key, "/"), "/")
		standard = prefix == "kubernetes.io" || prefix == "openshift.io"
	}
	group := ""
	resource, rest, _ := strings.Cut(rest, "/")
	switch resource {
	case "services":
		if resource, rest, _ = strings.Cut(rest, "/"); resource == "specs" {
			resource = "services"
		}
	case "minions":
		resource = "nodes"
	case "controllers":
		resource = "replicationcontrollers"
	case "ingress":
		resource = "ingresses"
	case "podsecuritypolicy":
		resource = "podsecuritypolicies"
	default:
		if strings.Contains(resource, ".") {
			group = resource
			resource, rest, _ = strings.Cut(rest, "/")
		}
	}
	namespace, name, namespaced := strings.Cut(rest, "/")
	if !namespaced {
		namespace, name = "", namespace
	}
	return NewRef(group, resource, namespace, name), standard
}
