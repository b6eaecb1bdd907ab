package schema

import (
	_ "embed"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:generate go run ../../internal/schemagen builtin.txt
//go:embed builtin.txt
var builtinText string

// A Kind is one version of a built-in kind.
type Kind struct {
	Group, Version, Name string
	Resource             string // the plural, as in a URL
	Type                 *Type
}

type table struct {
	types     map[string]*Type
	kinds     map[string][]*Kind // every version of a name, the usual one first
	resources map[string]*Kind
	groups    map[string]bool
}

var builtin = sync.OnceValue(func() *table {
	t := &table{
		types: make(map[string]*Type, 2048), kinds: make(map[string][]*Kind, 256),
		resources: map[string]*Kind{}, groups: map[string]bool{},
	}
	for name, shape := range map[string]Shape{
		"json": RawJSON, "string": String, "bytes": Bytes, "bool": Bool, "int": Int, "time": Time,
		"microtime": MicroTime, "duration": Duration, "quantity": Quantity, "intorstring": IntOrString,
	} {
		t.types[name] = &Type{Shape: shape}
	}
	// A type comes after the types that it uses.
	for paragraph := range strings.SplitSeq(builtinText, "\n\n") {
		head, body, _ := strings.Cut(paragraph, "\n")
		if name, ok := strings.CutPrefix(head, "type "); ok {
			t.addType(name, body)
		} else if head == "kinds" {
			for line := range strings.Lines(body) {
				t.addKind(strings.Fields(line))
			}
		}
	}
	t.types["unknown"].Elem = Ignored
	return t
})

func (t *table) addType(name, body string) {
	s := &Type{Name: name, Shape: Struct, Fields: make([]*Field, 0, strings.Count(body, "\n")+1)}
	t.types[name] = s // it may contain itself
	for line := range strings.SplitSeq(body, "\n") {
		if line == "" {
			continue
		}
		f := t.field(line)
		if f.Number > 0 {
			s.numbered = append(s.numbered, make([]*Field, max(0, f.Number+1-len(s.numbered)))...)
			s.numbered[f.Number] = f
		}
		if !f.OmitEmpty && (f.Pointer || f.Type.Shape == List || f.Type.Shape == Map || f.Type.Shape == Bytes) {
			s.NullWhenUnset = append(s.NullWhenUnset, f.Name)
		}
		if f.Name == "" {
			s.Fields = append(s.Fields, f.Type.Fields...)
		} else {
			s.Fields = append(s.Fields, f)
		}
	}
	s.derive()
}

// field reads a line such as "7 env []core.v1.EnvVar omitempty merge=name".
func (t *table) field(line string) *Field {
	number, line, _ := strings.Cut(line, " ")
	name, line, _ := strings.Cut(line, " ")
	expression, options, _ := strings.Cut(line, " ")
	f := &Field{Name: strings.TrimPrefix(name, "-")}
	f.Number, _ = strconv.Atoi(number)
	expression, f.Pointer = strings.CutPrefix(expression, "*")
	f.Type = t.expression(expression)
	for option := range strings.FieldsSeq(options) {
		switch option, value, _ := strings.Cut(option, "="); option {
		case "omitempty":
			f.OmitEmpty = true
		case "strategy":
			own := *f.Type // a struct is shared by the fields that use it
			own.Strategies = strings.Split(value, ",")
			f.Type = &own
		case "keys":
			f.Type.Keys, f.Type.Identity, f.Type.Keyed = parseKeys(value), parseKeys(value), true
		case "identity":
			f.Type.Identity = parseKeys(value)
		}
	}
	return f
}

func parseKeys(text string) (keys []Key) {
	for key := range strings.SplitSeq(text, ",") {
		name, fallback, _ := strings.Cut(key, ":")
		keys = append(keys, Key{name, fallback})
	}
	return keys
}

func (t *table) expression(text string) *Type {
	outer, elem, ok := strings.Cut(text, "[]")
	if !ok {
		return t.types[text]
	}
	container := &Type{Shape: List, Elem: t.expression(elem), Wrapped: outer == "wrapped"}
	if outer == "map" {
		container.Shape = Map
	}
	return container.derive()
}

// addKind reads the words apiVersion, name, resource and type. The first line for a name is its usual group.
func (t *table) addKind(words []string) {
	k := &Kind{Name: words[1], Resource: words[2], Type: t.types[words[3]]}
	k.Group, k.Version = SplitAPIVersion(words[0])
	t.kinds[k.Name] = append(t.kinds[k.Name], k)
	t.groups[k.Group] = true
	if len(t.kinds[k.Name]) == 1 {
		t.resources[k.Resource] = k
	}
}

// SplitAPIVersion returns the group and the version of "apps/v1" or "v1".
func SplitAPIVersion(apiVersion string) (group, version string) {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return group, version
	}
	return "", apiVersion
}

// Builtin returns the type of a built-in kind, or nil.
func Builtin(apiVersion, kind string) *Type {
	group, version := SplitAPIVersion(apiVersion)
	for _, k := range builtin().kinds[kind] {
		if k.Group == group && k.Version == version {
			return k.Type
		}
	}
	return nil
}

// BuiltinGroup reports whether the API server itself serves a group.
func BuiltinGroup(group string) bool { return builtin().groups[group] }

// Kinds returns every version of every built-in kind.
func Kinds() iter.Seq[*Kind] {
	return slices.Values(slices.Concat(slices.Collect(maps.Values(builtin().kinds))...))
}

// KindNamed returns the usual version of a built-in kind, or nil.
func KindNamed(name string) *Kind {
	if versions := builtin().kinds[name]; versions != nil {
		return versions[0]
	}
	return nil
}

// KindOfResource returns the usual version of the built-in kind with this plural, or nil.
func KindOfResource(resource string) *Kind { return builtin().resources[resource] }

// ObjectMeta returns the type of every object's metadata.
func ObjectMeta() *Type { return builtin().types["meta.v1.ObjectMeta"] }

// PodSpec returns the type of a Pod's spec.
func PodSpec() *Type { return builtin().types["core.v1.PodSpec"] }

// Unknown returns a type for a built-in kind that the table lacks. Only its metadata can be read.
func Unknown() *Type { return builtin().types["unknown"] }

// Retired reports whether an older server had this field, which the current Go types no longer have.
func Retired(t *Type, name string) bool {
	return retired[t.Name[strings.LastIndexByte(t.Name, '.')+1:]+"."+name]
}

// Only a comment remains of these in k8s.io/api, so the generator cannot see them.
var retired = map[string]bool{
	"ObjectMeta.clusterName": true, "ObjectMeta.initializers": true, "ServiceSpec.ipFamily": true, "ServiceSpec.topologyKeys": true,
	"PodSpec.workloadRef": true, "PodResourceClaim.source": true, "EphemeralVolumeSource.readOnly": true,
}
