package timeline

import (
	"encoding/json"
	"slices"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
)

// LastApplies returns each field manager's latest logged server-side apply before the change.
func (c *Change) LastApplies() []*Change {
	if c.Prior == nil {
		return nil
	}
	return c.Prior.applies
}

// noteApply keeps the list that LastApplies returns.
func (c *Change) noteApply() {
	if c.applies = c.LastApplies(); c.PatchType() == ServerSideApply {
		c.applies = append(slices.DeleteFunc(slices.Clone(c.applies), c.sameApplier), c)
	}
}

func (c *Change) sameApplier(other *Change) bool {
	return other.FieldManager() == c.FieldManager() && other.Subresource == c.Subresource
}

// serverApply replays a server-side apply. A log without responses has no
// managedFields, so ownership is taken from the applies that it does show.
func (c *Change) serverApply(object *tree.Node) *tree.Node {
	var previous *tree.Node
	wanted := []*tree.Node{c.Request}
	for _, earlier := range c.LastApplies() {
		if c.sameApplier(earlier) {
			previous = earlier.Request
		} else {
			wanted = append(wanted, earlier.Request)
		}
	}
	if previous == nil && c.FieldManager() == "kubectl" { // it takes over what a client-side apply declared
		previous = c.context.Reader.Untrusted(decode.LastApplied(object).Text())
	}
	result := merge(withdraw(object.With(nil, "metadata", "managedFields"), previous, wanted, c.Type), c.Request, c.Type)
	if c.FieldManager() == "kubectl" && decode.LastApplied(object) != nil { // the server keeps kubectl's record up to date
		record := []string{"metadata", "annotations", decode.LastAppliedKey}
		text, _ := json.Marshal(c.Request.With(nil, record...).Value()) // it came from JSON
		result = result.With(tree.NewString(string(text)+"\n"), record...)
	}
	return result
}

// granular reports whether a server-side apply merges a list entry by entry.
func granular(list *schema.Type) bool {
	return len(list.Identity) > 0 && !list.Borrowed || list.Merges()
}

func byIdentity(list *schema.Type, node *tree.Node) map[string]*tree.Node {
	entries := node.Entries()
	found := make(map[string]*tree.Node, len(entries))
	for i := range entries {
		found[diff.Identity(list, &entries[i])] = &entries[i]
	}
	return found
}

// withdraw returns a value without what a manager applied before and nobody wants now. It is nil if nothing is left.
func withdraw(live, previous *tree.Node, wanted []*tree.Node, t *schema.Type) *tree.Node {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(n *tree.Node) bool { return n == nil })
	if previous == nil || t == nil {
		return live
	}
	var kept []tree.Node
	parts := make([]*tree.Node, len(wanted))
	switch {
	case live.Kind() == tree.Object:
		old, indexes := previous.Index(), make([]tree.Index, len(wanted))
		for i := range wanted {
			indexes[i] = wanted[i].Index()
		}
		for _, m := range live.Members() {
			for i := range wanted {
				parts[i] = indexes[i].Get(m.Name)
			}
			if rest := withdraw(&m, old.Get(m.Name), parts, t.Member(m.Name)); rest != nil {
				kept = append(kept, rest.Named(m.Name))
			}
		}
		if len(kept)+len(wanted) > 0 {
			return tree.NewObject(kept...)
		}
	case live.Kind() == tree.Array && granular(t):
		old, indexes := byIdentity(t, previous), make([]map[string]*tree.Node, len(wanted))
		for i := range wanted {
			indexes[i] = byIdentity(t, wanted[i])
		}
		for _, entry := range live.Entries() {
			identity := diff.Identity(t, &entry)
			for i := range wanted {
				parts[i] = indexes[i][identity]
			}
			if old[identity] == nil || slices.ContainsFunc(parts, func(n *tree.Node) bool { return n != nil }) {
				kept = append(kept, *withdraw(&entry, old[identity], parts, t.Entry()))
			}
		}
		if len(kept)+len(wanted) > 0 {
			return tree.NewArray(kept...)
		}
	case len(wanted) > 0:
		return live
	}
	return nil
}

// merge lays an applied configuration over a value.
func merge(live, config *tree.Node, t *schema.Type) *tree.Node {
	switch {
	case t == nil || live.Kind() != config.Kind():
	case config.Kind() == tree.Object:
		old, current := live.Index(), config.Index()
		merged := slices.DeleteFunc(slices.Clone(live.Members()), func(m tree.Node) bool { return current.Get(m.Name) != nil })
		for _, m := range config.Members() {
			merged = append(merged, merge(old.Get(m.Name), &m, t.Member(m.Name)).Named(m.Name))
		}
		return tree.NewObject(merged...)
	case config.Kind() == tree.Array && granular(t):
		return mergeEntries(live, config, t)
	}
	return config
}

// mergeEntries keeps the configuration's order, and leaves each other entry after the one that it followed.
func mergeEntries(live, config *tree.Node, list *schema.Type) *tree.Node {
	old, current := byIdentity(list, live), byIdentity(list, config)
	rest := live.Entries()
	var merged []tree.Node
	// carry moves past the live entries up to one identity, and keeps those that the configuration lacks.
	carry := func(until string) {
		for ; len(rest) > 0 && diff.Identity(list, &rest[0]) != until; rest = rest[1:] {
			if current[diff.Identity(list, &rest[0])] == nil {
				merged = append(merged, rest[0])
			}
		}
	}
	var waiting []tree.Node // new entries, which go just before the next shared one
	for _, entry := range config.Entries() {
		identity := diff.Identity(list, &entry)
		if waiting = append(waiting, *merge(old[identity], &entry, list.Entry())); old[identity] != nil {
			carry(identity)
			merged, waiting = append(merged, waiting...), nil
		}
	}
	carry("")
	return tree.NewArray(append(merged, waiting...)...)
}
