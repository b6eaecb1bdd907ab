package story

import (
	"encoding/json"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/mask"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// Detail says how much of a change's difference is wanted.
type Detail struct {
	Status bool // edits to the status too
	Values bool // each edit's before and after, and not only its path
}

// Change returns the record of a change.
func (t Teller) Change(line *timeline.Timeline, c *timeline.Change, detail Detail) report.Change {
	change := report.Change{
		Write: writeOf(c), Cluster: t.Cluster, Verb: strings.Clone(c.Verb), Subresource: strings.Clone(c.Subresource), Manager: strings.Clone(c.Manager()),
		Object: objectOf(line), Outcome: c.Outcome.String(), Replayed: c.Replayed && c.Outcome == decode.Stored,
		Gap: c.Gap && c.Object != nil, Edits: []report.Edit{}, Sources: t.sources("", c),
	}
	switch {
	case c.Logged():
	case c.Creates():
		change.Verb = "create"
	case c.Outcome == decode.Deleted:
		change.Verb = "delete"
	}
	if c.Object == nil || c.Prior == nil || c.Outcome == decode.Unchanged && c.Object == c.Prior.Object {
		return change
	}
	var record []report.Edit
	diff.Between(decode.ServedCRD(c.Prior.Object), decode.ServedCRD(c.Object), c.Type, detail.Status, func(d diff.Difference) {
		edit := report.Edit{Op: report.Changed, Path: d.Path.String()}
		if d.Before == nil {
			edit.Op = report.Added
		} else if d.After == nil {
			edit.Op = report.Removed
		}
		// The manifest in the annotation is one long line that says again what the other edits say.
		if detail.Values && d.Path.Field() != decode.LastAppliedKey {
			edit.Before, edit.After = t.value(c, d.Path, d.Before), t.value(c, d.Path, d.After)
		}
		if d.Path.Field() == decode.LastAppliedKey && edit.Op == report.Changed {
			record = append(record, edit)
		} else {
			change.Edits = append(change.Edits, edit)
		}
	})
	if len(change.Edits) == 0 { // otherwise it goes without saying
		change.Edits = append(change.Edits, record...)
	}
	return change
}

func (t Teller) value(c *timeline.Change, path diff.Path, value *tree.Node) json.RawMessage {
	if value == nil {
		return nil
	}
	return mask.Value(c, path, value, t.Reveal).AppendJSON(nil)
}

// Routine reports whether a change is of the sort that a cluster makes all the time: one to the status alone,
// a lost race, or a write that changed nothing.
func Routine(c *timeline.Change) bool {
	switch {
	case c.Implied || c.Code == 409 || c.Subresource == "status" && (c.Prior != nil || c.Object == nil):
		return true
	case c.Outcome != decode.Stored || c.Object == nil || c.Prior == nil || c.Logged():
		return false
	}
	routine := true
	diff.Between(c.Prior.Object, c.Object, c.Type, false, func(diff.Difference) { routine = false })
	return routine
}
