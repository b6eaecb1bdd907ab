package timeline

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"pgregory.net/rapid"

	"github.com/lacuna-k8s/lacuna/decode/schema"
)

// TestMain fixes the seed of the property tests; -rapid.seed tries another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// drawList draws a list of a pod spec and a patch to it: twins, deletes, directives and perhaps an order.
func drawList(t *rapid.T, name string, object, patch jsonObject, fill func(stored, sent jsonObject)) {
	key := rapid.SampledFrom([]any{"a", "b", "c", "d", "e", "f"})
	var stored, sent, order []any
	for i := range rapid.IntRange(0, 8).Draw(t, "length") {
		old, current := jsonObject{"name": key.Draw(t, "stored key")}, jsonObject{"name": key.Draw(t, "sent key")}
		fill(old, current)
		old["value"], current["value"] = fmt.Sprint("stored ", i), fmt.Sprint("sent ", i)
		if rapid.IntRange(0, 3).Draw(t, "is stored") > 0 {
			stored = append(stored, old)
		}
		switch rapid.IntRange(0, 40).Draw(t, "act") % 16 {
		case 0, 1, 2, 3:
			sent, order = append(sent, current), append(order, jsonObject{"name": current["name"]})
		case 4, 5, 6:
			sent = append(sent, jsonObject{"name": current["name"], "$patch": "delete"})
		case 7, 8, 9:
			order = append(order, jsonObject{"name": current["name"]})
		case 10:
			sent = append(sent, jsonObject{"$patch": "replace"})
		}
	}
	if stored != nil {
		object[name] = stored
	}
	if sent != nil {
		patch[name] = sent
	} else if rapid.IntRange(0, 9).Draw(t, "removed") == 9 {
		patch[name] = nil
	}
	if order != nil && rapid.Bool().Draw(t, "ordered") {
		patch["$setElementOrder/"+name] = order
	}
}

func TestListsMergeAsInAPIMachinery(t *testing.T) {
	pod, compared := schema.Builtin("v1", "Pod"), 0
	rapid.Check(t, func(t *rapid.T) {
		spec, specPatch := jsonObject{}, jsonObject{}
		drawList(t, "containers", spec, specPatch, func(stored, sent jsonObject) {
			drawList(t, "env", stored, sent, func(_, _ jsonObject) {})
		})
		// One long list anywhere sends every list by way of listMerge.
		object := jsonObject{"spec": spec, "long": slices.Repeat([]any{"x"}, longList)}
		patch := jsonObject{"spec": specPatch}
		want, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(runtime.DeepCopyJSON(object), runtime.DeepCopyJSON(patch), patchMeta{pod})
		if err != nil {
			return // the server refuses it too, so it is never replayed
		}
		compared++
		got, err := strategicMerge(runtime.DeepCopyJSON(object), runtime.DeepCopyJSON(patch), pod)
		if err != nil || !cmp.Equal(jsonObject(want), got) {
			t.Fatalf("%v patched with %v: %v\n%s", spec, specPatch, err, cmp.Diff(jsonObject(want), got))
		}
	})
	if compared == 0 {
		t.Error("apimachinery refused every patch")
	}
}
