package diff

import (
	"slices"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// A Fault is the entries of one keyed list that share a key, or that have none.
type Fault struct {
	Path    Path
	List    *schema.Type
	Entries []*tree.Node
	Keyless bool
}

// Label returns the key that the entries share.
func (f Fault) Label() string { return Label(f.List, f.Entries[0]) }

// Valid reports whether the API tells all the entries apart, as it does 53/TCP and 53/UDP.
func (f Fault) Valid() bool {
	seen := make(map[string]bool, len(f.Entries))
	for _, entry := range f.Entries {
		seen[Identity(f.List, entry)] = true
	}
	return len(seen) == len(f.Entries)
}

// Faults returns the faults of an object, a manifest or a patch, outside its status.
func Faults(root *tree.Node, t *schema.Type) []Fault { return faultsWhere(root, t, false) }

// StatusFaults returns the faults in an object's status.
func StatusFaults(root *tree.Node, t *schema.Type) []Fault { return faultsWhere(root, t, true) }

func faultsWhere(root *tree.Node, t *schema.Type, status bool) []Fault {
	var room [16]Step
	var faults []Fault
	for i, members := 0, root.Members(); i < len(members); i++ {
		if m := &members[i]; (m.Name == "status") == status {
			faults = appendFaults(faults, append(room[:0], Step{Field: m.Name}), m, t.Member(m.Name))
		}
	}
	return faults
}

func appendFaults(faults []Fault, path Path, node *tree.Node, t *schema.Type) []Fault {
	if t == nil || !t.Keyed {
		return faults
	}
	if node.Kind() == tree.Object {
		t = Refine(t, node)
		for i, members := 0, node.Members(); i < len(members); i++ {
			if m := &members[i]; m.Kind() >= tree.Object {
				faults = appendFaults(faults, append(path, Step{Field: m.Name}), m, t.Member(m.Name))
			}
		}
		return faults
	}
	entries := node.Entries()
	if len(t.Keys) > 0 && !distinctKeys(t, entries) {
		faults = appendListFaults(faults, path.To(), node, t)
	}
	for i := 0; i < len(entries) && t.Entry().Keyed; i++ {
		faults = appendFaults(faults, append(path, Step{List: t, Entry: &entries[i], Index: i}), &entries[i], t.Entry())
	}
	return faults
}

// distinctKeys is a quick proof that a short list has no fault.
func distinctKeys(list *schema.Type, entries []tree.Node) bool {
	var keys [64]string
	var seen tree.Sieve
	if len(entries) > len(keys) {
		return false
	}
	for i := range entries {
		key := Key(list, &entries[i])
		if (key == "" || key == "0" || len(list.Keys) > 1) && Keyless(list, &entries[i]) {
			return false
		}
		if keys[i] = key; seen.Repeats(key) && slices.Contains(keys[:i], key) {
			return false
		}
	}
	return true
}

func appendListFaults(faults []Fault, path Path, node *tree.Node, list *schema.Type) []Fault {
	groups, entries := ByKey(list, node), node.Entries()
	var keyless []*tree.Node
	for i := range entries {
		switch entry := &entries[i]; {
		case Directive(entry) != "":
		case Keyless(list, entry):
			keyless = append(keyless, entry)
		case len(groups[Key(list, entry)]) > 1 && groups[Key(list, entry)][0] == entry:
			faults = append(faults, Fault{Path: path, List: list, Entries: groups[Key(list, entry)]})
		}
	}
	// A CRD that borrows a pod spec may well make names optional, and fill them in itself.
	if keyless != nil && !list.Borrowed {
		faults = append(faults, Fault{Path: path, List: list, Entries: keyless, Keyless: true})
	}
	return faults
}
