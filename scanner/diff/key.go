package diff

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

func keyPart(key schema.Key, entry *tree.Node) string {
	value := entry.Get(key.Name)
	if value.Kind() == tree.Number { // a tool that passes numbers through doubles writes 8080.0
		return strings.TrimSuffix(value.Text(), ".0")
	}
	if text := value.Text(); text != "" {
		return text
	}
	return key.Default
}

func join(keys []schema.Key, entry *tree.Node) string {
	if len(keys) == 1 {
		return keyPart(keys[0], entry)
	}
	var out strings.Builder
	for _, key := range keys {
		out.WriteString(keyPart(key, entry))
		out.WriteByte(0)
	}
	return out.String()
}

// Key returns a string that is equal for entries that a patch takes for one.
func Key(list *schema.Type, entry *tree.Node) string {
	if len(list.Keys) == 0 {
		return entry.Text()
	}
	return join(list.Keys, entry)
}

// Matched reports whether a patch matches a list's entries: by key or, as with finalizers, by value.
func Matched(list *schema.Type) bool { return len(list.Keys) > 0 || list.Merges() && !list.Custom }

// Identity returns a string that is equal for entries that the API takes for
// one. In a list without keys, those are the equal entries.
func Identity(list *schema.Type, entry *tree.Node) string {
	if len(list.Identity) == 0 {
		return string(entry.AppendCanonical(nil))
	}
	return join(list.Identity, entry)
}

// SameIdentity reports whether the API takes two entries of a keyed list for one.
func SameIdentity(list *schema.Type, a, b *tree.Node) bool {
	for _, key := range list.Identity {
		if keyPart(key, a) != keyPart(key, b) {
			return false
		}
	}
	return true
}

// Keyless reports whether an entry of a keyed list lacks a part of its key.
func Keyless(list *schema.Type, entry *tree.Node) bool {
	for _, key := range list.Keys {
		value := entry.Get(key.Name)
		// A Go struct cannot tell an empty or zero key from none, but a custom resource can.
		unset := value.Kind() <= tree.Null || (!list.Custom || list.Borrowed) && (value.Blank() || value.Kind() == tree.Number && value.Text() == "0")
		if unset && key.Default == "" {
			return true
		}
	}
	return false
}

// Label returns an entry's key for people: "name=DB_HOST".
func Label(list *schema.Type, entry *tree.Node) string {
	parts := make([]string, len(list.Keys))
	for i, key := range list.Keys {
		parts[i] = key.Name + "=" + keyPart(key, entry)
	}
	return strings.Join(parts, ",")
}

// Twins returns the entries of a list that share an entry's key.
func Twins(list *schema.Type, node, entry *tree.Node) []*tree.Node {
	key := Key(list, entry)
	return slices.DeleteFunc(All(node), func(other *tree.Node) bool { return Key(list, other) != key })
}

// Directive returns the $patch directive of an entry in a strategic patch, or "".
func Directive(entry *tree.Node) string { return entry.Get("$patch").Text() }

// ByKey groups the entries of a keyed list, less the keyless ones and the directives of a patch.
func ByKey(list *schema.Type, node *tree.Node) map[string][]*tree.Node {
	entries := node.Entries()
	groups := make(map[string][]*tree.Node, len(entries))
	for i := range entries {
		if entry := &entries[i]; !Keyless(list, entry) && Directive(entry) == "" {
			groups[Key(list, entry)] = append(groups[Key(list, entry)], entry)
		}
	}
	return groups
}

// Refine returns the type by which to read an object. It is t, unless that is
// free-form and the object is recognisably a pod spec.
func Refine(t *schema.Type, object *tree.Node) *schema.Type {
	if len(t.Fields) > 0 || t.Shape != schema.Free && !t.Open {
		return t
	}
	for _, container := range object.Get("containers").Entries() {
		if container.Get("image") != nil || container.Get("name") != nil && (container.Get("env") != nil || container.Get("volumeMounts") != nil) {
			return schema.EmbeddedPodSpec()
		}
	}
	return t
}
