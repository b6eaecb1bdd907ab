//go:build linux

package main

import (
	"fmt"
	"iter"
	"time"

	"k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
)

// faultyWidget is how many widgets there are to each one with a duplicate.
const faultyWidget = 1000

const widgetDefinition = `{"kind":"CustomResourceDefinition","apiVersion":"apiextensions.k8s.io/v1beta1",
"metadata":{"name":"widgets.example.com","uid":"00000000-0000-4000-9000-000000000000"},
"spec":{"group":"example.com","version":"v1","scope":"Namespaced","names":{"plural":"widgets","singular":"widget","kind":"Widget"},
"versions":[{"name":"v1","served":true,"storage":true}],"preserveUnknownFields":false,
"validation":{"openAPIV3Schema":{"type":"object","properties":{"spec":{"type":"object","properties":{"settings":{
"type":"array","x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["name"],
"items":{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"value":{"type":"string"}}}}}}}}}}}`

// widgets yields a CRD and n custom resources, in JSON or in the API server's CBOR.
func widgets(n int, cbor bool) iter.Seq[revision] {
	return func(yield func(revision) bool) {
		r := revision{1, 1, []byte("/registry/apiextensions.k8s.io/customresourcedefinitions/widgets.example.com"), []byte(widgetDefinition)}
		for i := 1; yield(r) && i <= n; i++ {
			name, settings := fmt.Sprint("widget-", i), variables(20)
			if i%faultyWidget == 0 {
				settings = withTwins(settings, 1)
			}
			widget := object{"apiVersion": "example.com/v1", "kind": "Widget", "spec": object{"settings": settings},
				"metadata": object{"namespace": "shop", "name": name, "uid": uid(i), "creationTimestamp": epoch.Format(time.RFC3339)}}
			r = revision{number: r.number + 1, created: r.number + 1, key: []byte("/registry/example.com/widgets/shop/" + name)}
			if cbor {
				r.value = append([]byte("\xd9\xd9\xf7"), must(direct.Marshal(widget))...)
			} else {
				r.value = marshal(widget)
			}
		}
	}
}
