package rules

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// NullDropped finds nulls that were sent as values and not stored.
var NullDropped = &Rule{Name: "null-dropped", Wakes: Unstored, check: droppedNulls}

func droppedNulls(c *Case) (hits []Hit) {
	for _, s := range c.shortfallsOf(diff.NullEntries, diff.NullField) {
		h := s.hit(MergePatchNull)
		if s.Kind == diff.NullField {
			h.damaged = absent
			h.Message = fmt.Sprintf("The %s sets %s to null inside a list, where null is a value, but the merge patch dropped it; set it with a JSON patch.", s.source(), s.Path.Field())
		} else {
			stored := s.Path.Find(s.at.Object)
			h.damaged = func(node *tree.Node) bool {
				return nullsIn(node) < nullsIn(s.Sent) && diff.Covers(stored, node, s.Type)
			}
			h.Message = fmt.Sprintf("The %s has %s in %s, but the merge patch dropped them, so the entries after them moved; set the list with a JSON patch.",
				s.source(), english.Plural(nullsIn(s.Sent), "null", "nulls"), s.Path.Field())
		}
		hits = append(hits, h)
	}
	for _, change := range c.Changes {
		hits = append(hits, prunedNulls(change)...)
	}
	return hits
}

func nullsIn(list *tree.Node) int {
	return len(slices.DeleteFunc(diff.All(list), func(entry *tree.Node) bool { return entry.Kind() != tree.Null }))
}

// prunedNulls finds the nulls that a JSON Patch set, and that the CRD does not allow.
func prunedNulls(c *timeline.Change) (hits []Hit) {
	if !c.Custom() || !c.Accepted() || c.Outcome == decode.Deleted || c.Subresource != "" || c.PatchType() != timeline.JSONPatch {
		return nil
	}
	for i, operations := 0, c.Request.Entries(); i < len(operations); i++ {
		operation := &operations[i]
		if operation.Get("value").Kind() != tree.Null || operation.Get("op").Text() == "test" {
			continue
		}
		object := c.Object
		if object == nil && c.Prior != nil {
			object = c.Prior.Object
		}
		path, t := diff.ParsePath(timeline.PointerNames(operation.Get("path").Text()), c.Type, object)
		// Go clients send null for an empty list or map, and mean no more than that.
		if t == nil || len(path) == 0 || !t.Custom || t.Shape == schema.List || t.Shape == schema.Map || path.Last().List != nil || path[0].Field == "status" {
			continue
		}
		if c.Seen() && path.Find(c.Object) == nil || !c.Seen() && !t.Nullable && t.Shape != schema.Free {
			hits = append(hits, Hit{
				Cause: SchemaPruning, Severity: finding.Warning, Path: path, Value: operation.Get("value"), At: c, Write: c, damaged: absent,
				Message: fmt.Sprintf("A JSON patch set %s to null, which its CRD does not allow, so the server dropped the field; mark it nullable, or use remove if that was meant.", path.Field()),
			})
		}
	}
	return hits
}
