package scanner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
)

// shortNames are those that the API server advertises. No Go type records them.
var shortNames = map[string]string{
	"cj": "cronjobs", "cm": "configmaps", "crd": "customresourcedefinitions", "crds": "customresourcedefinitions",
	"csr": "certificatesigningrequests", "deploy": "deployments", "ds": "daemonsets", "ep": "endpoints", "ev": "events",
	"hpa": "horizontalpodautoscalers", "ing": "ingresses", "ip": "ipaddresses", "limits": "limitranges", "netpol": "networkpolicies",
	"no": "nodes", "ns": "namespaces", "pc": "priorityclasses", "pdb": "poddisruptionbudgets", "po": "pods", "psp": "podsecuritypolicies",
	"pv": "persistentvolumes", "pvc": "persistentvolumeclaims", "quota": "resourcequotas", "rc": "replicationcontrollers",
	"rs": "replicasets", "sa": "serviceaccounts", "sc": "storageclasses", "sts": "statefulsets", "svc": "services", "vac": "volumeattributesclasses",
}

// A resourceType is a Ref without a name, and its kind.
type resourceType struct {
	decode.Ref
	kind string
}

// resolve returns the types that a name means to kubectl: a plural, a singular,
// a kind or a short name, with a group and a version if it likes. A built-in
// type hides custom ones; several custom ones are all meant.
func (s *Scanner) resolve(text string) (types []resourceType, err error) {
	name, suffix, _ := strings.Cut(strings.ToLower(text), ".")
	_, unversioned, _ := strings.Cut(suffix, ".")
	inGroup := func(group string) bool {
		return suffix == "" || suffix == group || unversioned == group && strings.HasPrefix(suffix, "v")
	}
	for kind := range schema.Kinds() {
		if (name == kind.Resource || shortNames[name] == kind.Resource || strings.EqualFold(name, kind.Name)) && inGroup(kind.Group) {
			return []resourceType{{decode.Ref{Resource: kind.Resource}, kind.Name}}, nil
		}
	}
	for resource, count := range s.index.Resources {
		t := resourceType{decode.Ref{Group: count.Group, Resource: count.Resource}, count.Kind}
		if !inGroup(count.Group) {
			continue
		}
		names := []string{count.Resource}
		if definitions := s.definitions[resource]; definitions != nil && definitions() != nil {
			names, t.kind = append(names, definitions().Latest().Aliases...), definitions().Latest().Kind
		}
		if slices.Contains(names, name) || shortNames[name] == count.Resource || strings.EqualFold(name, t.kind) {
			types = append(types, t)
		}
	}
	if types == nil {
		return nil, fmt.Errorf("the type %q is neither built in nor in the evidence", text)
	}
	return types, nil
}
