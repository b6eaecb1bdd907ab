//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"sigs.k8s.io/yaml"
)

// An object is decoded JSON. The tests send fields and nulls that no Go type of the API could hold.
type object = map[string]any

// parse decodes YAML that is written in a test, after formatting it.
func parse(format string, args ...any) object {
	var o object
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &o); err != nil {
		panic(fmt.Sprintf("%v in %s", err, format))
	}
	return o
}

// overlay returns base with the fields of top laid over it. Lists are replaced whole.
func overlay(base, top object) object {
	out := object{}
	maps.Copy(out, base)
	for name, value := range top {
		below, _ := base[name].(object)
		if above, ok := value.(object); ok {
			value = overlay(below, above)
		}
		out[name] = value
	}
	return out
}

// lookup follows field names, and takes the first entry of each list on the way.
func lookup(value any, fields ...string) (found any, ok bool) {
	for _, field := range fields {
		if list, _ := value.([]any); len(list) > 0 {
			value = list[0]
		}
		parent, _ := value.(object)
		if value, ok = parent[field]; !ok {
			return nil, false
		}
	}
	return value, true
}

// entries returns the list of objects that lookup finds, if any.
func entries(value any, fields ...string) []object {
	found, _ := lookup(value, fields...)
	list, _ := found.([]any)
	var all []object
	for _, item := range list {
		entry, _ := item.(object)
		all = append(all, entry)
	}
	return all
}

// text returns the string that lookup finds, if any.
func text(value any, fields ...string) string {
	found, _ := lookup(value, fields...)
	s, _ := found.(string)
	return s
}

func equal(a, b object) bool { return reflect.DeepEqual(a, b) }

func with(list []object, more ...object) []object { return slices.Concat(list, more) }

func without(list []object, i int) []object { return slices.Delete(slices.Clone(list), i, i+1) }
