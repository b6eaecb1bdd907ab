package decode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// A Definition is one state of a CustomResourceDefinition. It outlives the evidence.
type Definition struct {
	Group, Kind, Plural string
	Aliases             []string // its singular and short names
	Versions            map[string]*schema.Type
	Storage             string // the version in which its objects are stored
	// Converts says that a webhook converts between versions, so their shapes may differ freely.
	Converts bool
}

// ReadDefinition reads a CRD of either API version.
func ReadDefinition(crd *tree.Node) *Definition {
	spec := ServedCRD(crd).Get("spec")
	text := func(names ...string) string { return strings.Clone(spec.At(names...).Text()) }
	d := &Definition{
		Group: text("group"), Kind: text("names", "kind"), Plural: text("names", "plural"), Aliases: []string{text("names", "singular")},
		Versions: map[string]*schema.Type{}, Converts: text("conversion", "strategy") == "Webhook",
	}
	for _, name := range spec.At("names", "shortNames").Entries() {
		d.Aliases = append(d.Aliases, strings.Clone(name.Text()))
	}
	reader := schemaReader{keepsUnknown: isTrue(spec.Get("preserveUnknownFields"))}
	for _, version := range spec.Get("versions").Entries() {
		t := schema.Undefined()
		if root := version.At("schema", "openAPIV3Schema"); root != nil {
			t = reader.object(root, true)
		}
		name := strings.Clone(version.Get("name").Text())
		if d.Versions[name] = t; isTrue(version.Get("storage")) {
			d.Storage = name
		}
	}
	return d
}

func isTrue(n *tree.Node) bool { return n.Text() == "true" }

type schemaReader struct {
	keepsUnknown bool
	defaulted    *tree.Node // the default of the value being read, which may be part of its parent's
}

func (r schemaReader) read(s *tree.Node) *schema.Type {
	t := new(schema.Type)
	r.defaulted = cmp.Or(s.Get("default"), r.defaulted)
	switch kind := s.Get("type").Text(); {
	case kind == "array":
		if t = r.list(s); r.defaulted.Kind() == tree.Array {
			t.Default = r.defaulted.String()
		}
	case kind == "object" || s.Get("properties") != nil:
		t = r.object(s, isTrue(s.Get("x-kubernetes-embedded-resource")))
	case kind == "" && !isTrue(s.Get("x-kubernetes-int-or-string")):
		*t = *schema.Anything
	default:
		t.Shape, t.Custom = schema.String, true // the rules treat all scalars alike
	}
	t.Nullable = isTrue(s.Get("nullable"))
	return t
}

func (r schemaReader) list(s *tree.Node) *schema.Type {
	items := s.Get("items")
	r.defaulted = nil
	if isTrue(s.Get("x-kubernetes-preserve-unknown-fields")) {
		r.keepsUnknown = true
	}
	if s.Get("x-kubernetes-list-type").Text() == "set" {
		return schema.NewSet(r.read(items))
	}
	var keys []schema.Key
	for _, key := range s.Get("x-kubernetes-list-map-keys").Entries() {
		name := strings.Clone(key.Text())
		keys = append(keys, schema.Key{Name: name, Default: strings.Clone(items.At("properties", name, "default").Text())})
	}
	return schema.NewList(r.read(items), keys)
}

func (r schemaReader) object(s *tree.Node, resource bool) *schema.Type {
	others := s.Get("additionalProperties")
	if others.Kind() == tree.Object && s.Get("properties") == nil {
		return schema.NewMap(r.read(others))
	}
	var fields []*schema.Field
	if resource {
		fields = schema.ResourceFields()
	}
	implied := fields
	for _, property := range s.Get("properties").Members() {
		if !slices.ContainsFunc(implied, func(f *schema.Field) bool { return f.Name == property.Name }) {
			member := schemaReader{r.keepsUnknown, r.defaulted.Get(property.Name)}
			fields = append(fields, &schema.Field{Name: strings.Clone(property.Name), Type: member.read(&property)})
		}
	}
	return schema.NewStruct(fields, r.keepsUnknown || others != nil || isTrue(s.Get("x-kubernetes-preserve-unknown-fields")))
}

// ServedCRD returns a CRD as apiextensions.k8s.io/v1 serves it. Even new servers store the v1beta1 shape.
func ServedCRD(crd *tree.Node) *tree.Node {
	if crd.Get("apiVersion").Text() != "apiextensions.k8s.io/v1beta1" {
		return crd
	}
	spec := crd.Get("spec")
	versions := slices.Clone(spec.Get("versions").Entries())
	if len(versions) == 0 && spec.Get("version") != nil {
		versions = []tree.Node{*tree.NewObject(spec.Get("version").Named("name"))}
	}
	for i := range versions {
		version := &versions[i]
		for shared, own := range map[string]string{"validation": "schema", "subresources": "subresources", "additionalPrinterColumns": "additionalPrinterColumns", "selectableFields": "selectableFields"} {
			if version.Get(own) == nil {
				version = version.With(spec.Get(shared), own)
			}
		}
		if columns := slices.Clone(version.Get("additionalPrinterColumns").Entries()); columns != nil {
			for j, column := range columns {
				columns[j] = *column.With(column.Get("JSONPath"), "jsonPath").With(nil, "JSONPath")
			}
			version = version.With(tree.NewArray(columns...), "additionalPrinterColumns")
		}
		versions[i] = *version
	}
	for _, gone := range []string{"version", "validation", "subresources", "additionalPrinterColumns", "selectableFields"} {
		spec = spec.With(nil, gone)
	}
	for old, moved := range map[string]string{"webhookClientConfig": "clientConfig", "conversionReviewVersions": "conversionReviewVersions"} {
		spec = spec.With(spec.At("conversion", old), "conversion", "webhook", moved).With(nil, "conversion", old)
	}
	if !isTrue(spec.Get("preserveUnknownFields")) {
		spec = spec.With(nil, "preserveUnknownFields")
	}
	return crd.With(spec.With(tree.NewArray(versions...), "versions"), "spec").With(tree.NewString("apiextensions.k8s.io/v1"), "apiVersion")
}
