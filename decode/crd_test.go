package decode

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

const routeSchema = `{"openAPIV3Schema":{"type":"object","properties":{"spec":{"type":"object","properties":{
	"ports":{"type":"array","x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["port","protocol"],
		"items":{"type":"object","properties":{"port":{"type":"integer"},"protocol":{"type":"string","default":"TCP"}}}},
	"limit":{"type":"integer","nullable":true},
	"values":{"type":"object","x-kubernetes-preserve-unknown-fields":true},
	"pod":{"type":"object","properties":{"containers":{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"},"image":{"type":"string"},
		"env":{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"}}}}}}}}}}}}}}`

func TestBothShapesOfACRD(t *testing.T) {
	var r tree.Reader
	names := `"group":"example.com","names":{"kind":"Route","plural":"routes","singular":"route","shortNames":["rt"]}`
	v1 := r.JSON(`{"apiVersion":"apiextensions.k8s.io/v1","spec":{` + names + `,"versions":[{"name":"v1","schema":` + routeSchema + `}]}}`)
	stored := r.JSON(`{"apiVersion":"apiextensions.k8s.io/v1beta1","spec":{` + names + `,"preserveUnknownFields":false,"version":"v1","versions":[{"name":"v1"}],"validation":` + routeSchema + `}}`)
	if diff := cmp.Diff(v1.Value(), ServedCRD(stored).Value()); diff != "" {
		t.Error(diff)
	}
	d := ReadDefinition(stored)
	spec := d.Versions["v1"].Member("spec")
	if diff := cmp.Diff([]schema.Key{{Name: "port"}, {Name: "protocol", Default: "TCP"}}, spec.Member("ports").Keys); diff != "" {
		t.Error(diff)
	}
	env := spec.Member("pod").Member("containers").Entry().Member("env")
	for fact, holds := range map[string]bool{
		"the short name is known":            cmp.Equal(d.Aliases, []string{"route", "rt"}),
		"metadata is implied":                d.Versions["v1"].Member("metadata") == schema.ObjectMeta(),
		"a misspelt field is unknown":        spec.Member("limits") == nil,
		"free-form content is kept":          spec.Member("values").Member("anything") != nil,
		"nullable is read":                   spec.Member("limit").Nullable && !spec.Member("ports").Nullable,
		"an embedded pod borrows its keys":   env.Borrowed && env.Keys[0].Name == "name",
		"but gains no field that it has not": spec.Member("pod").Member("volumes") == nil,
	} {
		if !holds {
			t.Error("not so:", fact)
		}
	}
}
