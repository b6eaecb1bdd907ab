package diff

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// A Difference is a member or a list entry that was added, removed or changed.
type Difference struct {
	Path          Path // valid only during the visit
	Type          *schema.Type
	Before, After *tree.Node // nil where absent
}

// Between visits the outermost differences between two versions of an object.
// It leaves out what the server rewrites on every write, and the status unless asked.
func Between(before, after *tree.Node, t *schema.Type, status bool, visit func(Difference)) {
	w := comparison{visit: visit, status: status, edits: true}
	w.compare(make(Path, 0, 16), before, after, t)
}

type comparison struct {
	visit  func(Difference)
	status bool
	edits  bool
	found  int
}

func (w *comparison) compare(path Path, before, after *tree.Node, t *schema.Type) {
	if t == nil {
		t = schema.Anything
	}
	switch kind := before.Kind(); {
	case tree.Same(before, after), w.skips(path):
	case kind == tree.Object && after.Kind() == kind:
		w.objects(path, before, after, Refine(t, before))
	case kind == tree.Array && after.Kind() == kind:
		w.lists(path, before, after, t)
	case !tree.Equal(before, after):
		w.found++
		w.visit(Difference{path, t, before, after})
	}
}

func (w *comparison) skips(path Path) bool {
	if len(path) == 1 {
		return path[0].Field == "apiVersion" || path[0].Field == "kind" || path[0].Field == "status" && !w.status
	}
	return len(path) == 2 && path[0].Field == "metadata" &&
		slices.Contains([]string{"managedFields", "resourceVersion", "generation", "selfLink"}, path[1].Field)
}

func (w *comparison) objects(path Path, before, after *tree.Node, t *schema.Type) {
	old, current := before.Index(), after.Index()
	for i, members := 0, before.Members(); i < len(members); i++ {
		m := &members[i]
		w.compare(append(path, Step{Field: m.Name}), m, current.Get(m.Name), t.Member(m.Name))
	}
	for i, members := 0, after.Members(); i < len(members); i++ {
		if m := &members[i]; old.Get(m.Name) == nil {
			w.compare(append(path, Step{Field: m.Name}), nil, m, t.Member(m.Name))
		}
	}
}

func (w *comparison) lists(path Path, before, after *tree.Node, t *schema.Type) {
	old, current := before.Entries(), after.Entries()
	matching, found := match(t, old, current, w.edits), w.found
	for i := range old {
		w.compare(append(path, Step{List: t, Entry: &old[i], Index: i}), &old[i], entryAt(after, matching.Of(i)), t.Entry())
	}
	if matching == nil {
		return
	}
	kept := make([]bool, len(current))
	for _, j := range matching {
		if j >= 0 {
			kept[j] = true
		}
	}
	for j := range current {
		if !kept[j] {
			w.compare(append(path, Step{List: t, Entry: &current[j], Index: j}), nil, &current[j], t.Entry())
		}
	}
	if w.found == found && !slices.IsSorted(matching) { // only the order changed
		w.found++
		w.visit(Difference{path, t, before, after})
	}
}

// A Loss is the entries that left one list.
type Loss struct {
	Path    Path
	List    *schema.Type
	Entries []*tree.Node
}

// Losses returns the lists outside the status that entries left. What lay
// inside an entry that left is part of that entry's loss. With edits, an entry
// of a list without keys has not left if a similar one took its place.
func Losses(before, after *tree.Node, t *schema.Type, edits bool) (losses []Loss) {
	at := map[string]int{}
	w := comparison{edits: edits}
	w.visit = func(d Difference) {
		switch {
		case d.After.Kind() > tree.Null || d.Before.Kind() <= tree.Null:
		case !t.Custom && d.Type.Custom: // a field that only another version of Kubernetes has
		case d.Path.Last().List == nil:
			losses = appendEmptied(losses, d.Path, d.Before, d.Type, true)
		case collection(d.Path, d.Path.Last().List):
			list := d.Path.Parent()
			i, ok := at[list.String()]
			if !ok {
				i, at[list.String()] = len(losses), len(losses)
				losses = append(losses, Loss{Path: list.To(), List: d.Path.Last().List})
			}
			losses[i].Entries = append(losses[i].Entries, d.Before)
		}
	}
	w.compare(make(Path, 0, 16), before, after, t)
	return losses
}

// appendEmptied adds a removed member if it is a list, or else the keyed lists in it.
func appendEmptied(losses []Loss, path Path, gone *tree.Node, t *schema.Type, outermost bool) []Loss {
	if len(gone.Entries()) > 0 && collection(path, t) && (outermost || len(t.Keys) > 0) {
		return append(losses, Loss{path.To(), t, All(gone)})
	}
	for i, members := 0, gone.Members(); i < len(members); i++ {
		if member := Refine(t, gone).Member(members[i].Name); member != nil && member.Keyed {
			losses = appendEmptied(losses, path.To(Step{Field: members[i].Name}), &members[i], member, false)
		}
	}
	return losses
}

// collection reports whether a list's entries each mean something alone. A command line is one value.
func collection(path Path, list *schema.Type) bool {
	name := strings.ToLower(path.Field())
	return list.Shape != schema.Opaque && !strings.HasSuffix(name, "args") && name != "command"
}
