// Package mask hides values, and leaves keys, paths and structure.
//
// Whatever a schema does not vouch for is taken to be a value: a password can
// be anywhere in a custom resource, or under a misspelt field.
package mask

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// Hidden stands in for a masked value.
const Hidden = "***"

// valueFields are the members of built-in kinds that hold users' own text.
var valueFields = []string{"annotations", "data", "binaryData", "stringData", "value", "args", "command", "message", "note", "options", "parameters", "volumeAttributes"}

// A place is a position in an object, and whether its scalars are to be hidden.
type place struct {
	reveal report.Reveal
	t      *schema.Type // nil below a member that the schema lacks
	list   *schema.Type // of which this is an entry
	secret bool         // in a Secret, outside the parts that are shown
	depth  int          // below that Secret's root
	hidden bool
	// patched is what lies here in the object that a patch is for. A patch to an embedded Secret need not name its kind.
	patched *tree.Node
}

func isSecret(object *tree.Node) bool {
	return object.Get("kind").Text() == "Secret" && object.Get("metadata") != nil
}

func root(c *timeline.Change, reveal report.Reveal) place {
	return place{reveal: reveal, t: c.Type, secret: c.Resource == "secrets" && !c.Custom() || c.IsRelease()}
}

func (p place) member(name string) place {
	next := place{reveal: p.reveal, secret: p.secret, depth: p.depth + 1, hidden: p.hidden, patched: p.patched.Get(name)}
	if p.t != nil {
		next.t = p.t.Member(name)
	}
	switch {
	case p.hidden:
		return next
	case p.secret && p.depth == 0:
		next.hidden = !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, name)
	case p.secret && p.depth == 1:
		next.hidden = name == "annotations" || p.t != nil && next.t == nil
	}
	if p.reveal == report.NoValues && (slices.Contains(valueFields, name) || next.t == nil || next.t.Shape == schema.Opaque || next.t.Shape == schema.RawJSON) {
		next.hidden = true
	}
	return next
}

func (p place) entry() place {
	if p.list = p.t; p.t != nil {
		p.t = p.t.Entry()
	}
	return p
}

func (p place) mask(node *tree.Node) *tree.Node {
	// What has the wrong shape can be anything, as with env: [PASSWORD=secret].
	if p.reveal == report.NoValues && !p.hidden && !p.t.Fits(node.Kind() == tree.Object, node.Kind() == tree.Array) {
		p.hidden = true
	}
	switch node.Kind() {
	case tree.Object:
		if !p.secret && (isSecret(node) || isSecret(p.patched)) { // embedded in a custom resource
			p.secret, p.depth = true, 0
		}
		members := slices.Clone(node.Members())
		for i := range members {
			if m := &members[i]; !p.names(m) {
				members[i] = p.member(strings.TrimPrefix(m.Name, "$setElementOrder/")).mask(m).Named(m.Name)
			}
		}
		return tree.NewObject(members...)
	case tree.Array:
		entries := slices.Clone(node.Entries())
		for i := range entries {
			entries[i] = *p.entry().mask(&entries[i])
		}
		return tree.NewArray(entries...)
	case tree.String:
		// A controller that copies annotations can leave a Secret's manifest on any object.
		if p.hidden || p.reveal == report.NoValues && p.t.Custom || strings.Contains(node.Text(), `"kind":"Secret"`) && strings.Contains(node.Text(), `ata":{`) {
			return tree.NewString(Hidden)
		}
	case tree.Number, tree.Bool:
		if p.hidden {
			return tree.NewString(Hidden)
		}
	}
	return node
}

// names reports whether a member of an object says which object it is.
func (p place) names(m *tree.Node) bool {
	switch {
	case p.hidden || m.Kind() >= tree.Object && m.Name != "$retainKeys":
		return false
	case m.Name == "$patch" || m.Name == "$retainKeys" || p.depth == 0 && (m.Name == "apiVersion" || m.Name == "kind"):
		return true
	}
	return p.list != nil && (m.Name == "name" || slices.ContainsFunc(p.list.Identity, func(key schema.Key) bool { return key.Name == m.Name }))
}

// Value masks the value at a path in the object of a change.
func Value(c *timeline.Change, path diff.Path, value *tree.Node, reveal report.Reveal) *tree.Node {
	if reveal == report.AllValues {
		return value
	}
	p, objects := root(c, reveal), []*tree.Node{c.Object}
	if c.Prior != nil {
		objects = append(objects, c.Prior.Object)
	}
	if !c.Custom() {
		objects = nil // only a custom resource can embed a Secret
	}
	for at, step := range path {
		for i, object := range objects {
			if !p.secret && isSecret(object) {
				p.secret, p.depth = true, 0
			}
			if at < len(path)-1 {
				objects[i], _ = step.Follow(object)
			}
		}
		if step.List != nil {
			p.t = step.List
			p = p.entry()
		} else {
			p = p.member(step.Field)
		}
	}
	return p.mask(value)
}

// Object masks a whole object, without its managedFields unless asked.
func Object(c *timeline.Change, managedFields bool, reveal report.Reveal) *tree.Node {
	masked := Value(c, nil, decode.ServedCRD(c.Object).With(nil, "metadata", "managedFields"), reveal)
	if managedFields {
		return masked.With(c.Object.At("metadata", "managedFields"), "metadata", "managedFields")
	}
	return masked
}

// Hides reports whether anything in the object of a change is masked.
func Hides(c *timeline.Change, reveal report.Reveal) bool {
	return c != nil && reveal != report.AllValues && (root(c, reveal).secret || !tree.Equal(c.Object, Value(c, nil, c.Object, reveal)))
}

// Request masks the body of a write.
func Request(c *timeline.Change, reveal report.Reveal) *tree.Node {
	if c.PatchType() != timeline.JSONPatch {
		request, p := c.Request.With(nil, "metadata", "managedFields"), root(c, reveal)
		if reveal == report.AllValues {
			return request
		}
		if p.patched = c.Object; p.patched == nil && c.Prior != nil {
			p.patched = c.Prior.Object
		}
		return p.mask(request)
	}
	var operations []tree.Node
	for _, operation := range c.Request.Entries() {
		names := timeline.PointerNames(strings.Replace(operation.Get("path").Text(), "/-", "/0", 1))
		value := operation.Get("value")
		if path, t := diff.ParsePath(names, c.Type, c.Object); t != nil {
			value = Value(c, path, value, reveal)
		} else if value != nil && (reveal == report.NoValues || reveal == report.OrdinaryValues && root(c, reveal).secret) {
			value = tree.NewString(Hidden)
		}
		operations = append(operations, *operation.With(value, "value"))
	}
	return tree.NewArray(operations...)
}
