package diff

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// Ownership is how one manager's fieldsV1 covers a path.
type Ownership uint8

// The degrees of ownership.
const (
	Unowned Ownership = iota
	Inside            // of a value that is owned whole
	Shared            // the manager owns parts below the path
	Whole             // the manager owns the value as one piece
)

// OwnedBy says how a manager's fieldsV1 covers the path.
func (p Path) OwnedBy(fields *tree.Node) Ownership {
	for i, step := range p {
		if i > 0 && len(fields.Members()) == 0 {
			return Inside
		}
		if fields = fields.Get(step.managedName()); fields == nil {
			return Unowned
		}
	}
	if len(fields.Members()) == 0 {
		return Whole
	}
	return Shared
}

func (s Step) managedName() string {
	if s.List == nil {
		return "f:" + s.Field
	}
	if len(s.List.Identity) == 0 {
		return "v:" + s.Entry.String()
	}
	var members []tree.Node
	for _, key := range s.List.Identity {
		value := s.Entry.Get(key.Name)
		if value == nil {
			value = tree.NewString(key.Default)
		}
		members = append(members, value.Named(key.Name))
	}
	slices.SortFunc(members, func(a, b tree.Node) int { return strings.Compare(a.Name, b.Name) })
	return "k:" + tree.NewObject(members...).String()
}
