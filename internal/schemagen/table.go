package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"path"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	applyschema "sigs.k8s.io/structured-merge-diff/v6/schema"
)

// The types whose JSON does not follow from their fields.
var special = map[reflect.Type]string{
	reflect.TypeFor[[]byte]():               "bytes",
	reflect.TypeFor[metav1.Time]():          "time",
	reflect.TypeFor[metav1.MicroTime]():     "microtime",
	reflect.TypeFor[metav1.Duration]():      "duration",
	reflect.TypeFor[metav1.FieldsV1]():      "json",
	reflect.TypeFor[runtime.RawExtension](): "json",
	reflect.TypeFor[resource.Quantity]():    "quantity",
	reflect.TypeFor[intstr.IntOrString]():   "intorstring",
}

type table struct {
	text    strings.Builder
	written map[reflect.Type]bool
	apply   *applyschema.Schema
}

func newTable() *table {
	// The schema itself is internal to client-go, but any typed value leads to it.
	pod := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}}
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(pod)
	if err != nil {
		log.Fatal(err)
	}
	return &table{written: map[reflect.Type]bool{}, apply: typed.Schema()}
}

// expression returns how the table refers to a Go type, after writing the structs that it needs.
func (t *table) expression(goType reflect.Type) string {
	if name, ok := special[goType]; ok {
		return name
	}
	if reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Marshaler]()) {
		log.Fatalf("%s writes its own JSON: add it to the special types", goType)
	}
	switch goType.Kind() {
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "bool"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return "int"
	case reflect.Pointer:
		return "*" + t.expression(goType.Elem())
	case reflect.Map:
		return "map[]" + strings.TrimPrefix(t.expression(goType.Elem()), "*")
	case reflect.Slice:
		list := "[]" + strings.TrimPrefix(t.expression(goType.Elem()), "*")
		if _, ownMessage := goType.MethodByName("Marshal"); ownMessage {
			return "wrapped" + list
		}
		return list
	case reflect.Struct:
		return t.structure(goType)
	}
	log.Fatalf("%s has no shape in the table", goType)
	return ""
}

func (t *table) structure(goType reflect.Type) string {
	group, version := path.Split(goType.PkgPath())
	name := path.Base(group) + "." + version + "." + goType.Name()
	if t.written[goType] {
		return name
	}
	t.written[goType] = true
	var lines []string
	for f := range goType.Fields() {
		if f.IsExported() && f.Tag.Get("json") != "-" {
			lines = append(lines, t.field(goType, f)+"\n")
		}
	}
	fmt.Fprintf(&t.text, "\ntype %s\n%s", name, strings.Join(lines, ""))
	return name
}

func (t *table) field(parent reflect.Type, f reflect.StructField) string {
	name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
	number := "0"
	if parts := strings.Split(f.Tag.Get("protobuf"), ","); len(parts) > 1 && parent != reflect.TypeFor[metav1.TypeMeta]() {
		number = parts[1]
	}
	words := []string{number, cmp.Or(name, "-"), t.expression(f.Type)}
	// encoding/json writes an empty struct whatever omitempty says.
	if strings.Contains(options, "omitzero") || strings.Contains(options, "omitempty") && f.Type.Kind() != reflect.Struct {
		words = append(words, "omitempty")
	}
	if strategy := f.Tag.Get("patchStrategy"); strategy != "" {
		words = append(words, "strategy="+strategy)
	}
	if f.Type.Kind() != reflect.Slice || f.Type.Elem().Kind() != reflect.Struct {
		return strings.Join(words, " ")
	}
	identity := t.identity(parent, name)
	keys := identity
	if strings.Contains(f.Tag.Get("patchStrategy"), "merge") {
		keys = cmp.Or(f.Tag.Get("patchMergeKey"), identity)
	}
	if keys != "" {
		words = append(words, "keys="+keys)
	}
	if identity != "" && identity != keys {
		words = append(words, "identity="+identity)
	}
	return strings.Join(words, " ")
}

// identity returns a list's listMapKeys, as "port,protocol:TCP".
func (t *table) identity(parent reflect.Type, name string) string {
	model, ok := reflect.Zero(parent).Interface().(interface{ OpenAPIModelName() string })
	if !ok {
		return ""
	}
	definition, ok := t.apply.FindNamedType(model.OpenAPIModelName())
	if !ok || definition.Map == nil {
		return ""
	}
	field, _ := definition.FindField(name)
	list := field.Type.Inlined.List
	if list == nil {
		return ""
	}
	entry, _ := t.apply.Resolve(list.ElementType)
	var keys []string
	for _, key := range list.Keys {
		member, _ := entry.FindField(key)
		if fallback, _ := member.Default.(string); fallback != "" {
			key += ":" + fallback
		}
		keys = append(keys, key)
	}
	return strings.Join(keys, ",")
}
