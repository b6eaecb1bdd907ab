package timeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// PatchType is the content type of a patch, which no audit event records.
type PatchType uint8

// The patch types.
const (
	NotPatch PatchType = iota // or a patch whose body was not logged
	JSONPatch
	MergePatch
	StrategicPatch
	MergeOrStrategic // nothing in the request tells which
	ServerSideApply
)

// kubectlApply is the field manager of a client-side apply from kubectl 1.19 on.
const kubectlApply = "kubectl-client-side-apply"

// strategicClients are the field managers that patch a built-in kind strategically and in no other way.
var strategicClients = []string{kubectlApply, "kubectl-edit", "kubectl-set", "kubectl-taint", "helm", "kubelet"}

// PatchType infers the type of the change's patch.
func (c *Change) PatchType() PatchType {
	switch {
	case c.Verb != "patch" || c.Request == nil:
		return NotPatch
	case c.Request.Kind() == tree.Array:
		return JSONPatch
	case c.HasForce() || c.Code == 201 || c.looksApplied():
		return ServerSideApply
	case c.Custom():
		return MergePatch
	case slices.Contains(strategicClients, c.FieldManager()) || hasDirective(c.Request.Encoded()):
		return StrategicPatch
	}
	return MergeOrStrategic
}

func hasDirective(patch string) bool {
	return slices.ContainsFunc([]string{`"$patch"`, `"$setElementOrder/`, `"$retainKeys"`, `"$deleteFromPrimitiveList/`},
		func(directive string) bool { return strings.Contains(patch, directive) })
}

// looksApplied reports whether a body that names its kind was booked as an apply or, if that is unknown, could be one.
func (c *Change) looksApplied() bool {
	if c.Request.Get("apiVersion") == nil || c.Request.Get("kind") == nil {
		return false
	}
	manager := c.FieldManager()
	if managers := decode.Managers(c.Object); c.Seen() && len(managers) > 0 {
		return slices.ContainsFunc(managers, func(m decode.Manager) bool { return m.Applies && (manager == "" || m.Name == manager) })
	}
	return c.NamesManager() && !strings.HasPrefix(manager, "kubectl-")
}

// Applied reports whether the write was a server-side apply, by its request or by managedFields.
func (c *Change) Applied() bool {
	if c.Request != nil {
		return c.PatchType() == ServerSideApply
	}
	return c.Booked().Applies || c.HasForce()
}

// patched returns an object as the server's own patch code leaves it, or nil if that fails.
func (c *Change) patched(object *tree.Node, how PatchType) *tree.Node {
	// What a merging patch does not name stays as it is, so it need not be converted.
	spared := tree.NewObject()
	object = object.With(nil, "metadata", "managedFields")
	for _, part := range []string{"spec", "status"} {
		if how != JSONPatch && c.Request.Get(part) == nil {
			spared, object = spared.With(object.Get(part), part), object.With(nil, part)
		}
	}
	text, err := applyPatch(object, c.Request, how, c.Type)
	if err != nil {
		return nil
	}
	result := c.context.Reader.Untrusted(jsonwalk.View(text))
	if result.Kind() != tree.Object {
		return nil
	}
	return tree.NewObject(slices.Concat(result.Members(), spared.Members())...)
}

func applyPatch(object, patch *tree.Node, how PatchType, t *schema.Type) (result []byte, err error) {
	defer func() { // the libraries panic on some patches, such as a null in a keyed list
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	switch how {
	case JSONPatch:
		operations, err := jsonpatch.DecodePatch(patch.AppendJSON(nil))
		if err != nil {
			return nil, err
		}
		// The server has passed the tests, on fields that a replayed object may lack.
		operations = slices.DeleteFunc(operations, func(o jsonpatch.Operation) bool { return o.Kind() == "test" })
		return operations.Apply(object.AppendJSON(nil))
	case MergePatch:
		return jsonpatch.MergePatch(object.AppendJSON(nil), patch.AppendJSON(nil))
	}
	merged, err := strategicMerge(object.Value().(jsonObject), patch.Value().(jsonObject), t)
	if err != nil {
		return nil, err
	}
	return json.Marshal(merged)
}

// Sent returns what the request asked the server to store, in the shape of the
// object, or nil. For an update or a JSON Patch that is the whole object,
// most of which the writer only carried along.
func (c *Change) Sent() (sent *tree.Node, whole bool) {
	switch {
	case c.Subresource != "" || c.Deletes():
		return nil, false
	case c.PatchType() != JSONPatch:
		return c.Request, c.Verb == "update"
	case c.Before() != nil:
		return c.patched(c.Before(), JSONPatch), true
	}
	// Without the object, only operations that pass through no list can be placed.
	sent = tree.NewObject()
	for i, operations := 0, c.Request.Entries(); i < len(operations); i++ {
		names := PointerNames(operations[i].Get("path").Text())
		inList := slices.ContainsFunc(names, func(name string) bool { return name == "-" || strings.Trim(name, "0123456789") == "" })
		if operations[i].Get("op").Text() != "test" && !inList && len(names) > 0 {
			sent = sent.With(operations[i].Get("value"), names...)
		}
	}
	return sent, false
}

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

// PointerNames returns the parts of a JSON pointer.
func PointerNames(pointer string) []string {
	names := strings.Split(pointer, "/")[1:]
	for i := range names {
		names[i] = pointerUnescaper.Replace(names[i])
	}
	return names
}
