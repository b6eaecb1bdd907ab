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
		h, dropper := s.hit(MergePatchNull), "the merge patch"
		if h.Write != nil && h.Write.Creates() {
			dropper = "the client" // kubectl apply prunes nulls before it creates
		}
		if s.Kind == diff.NullField {
			h.damaged = absent
			h.Message = fmt.Sprintf("The %s sets %s to null inside a list, where null is a value, but %s dropped it; set it with a JSON patch.", s.source(), s.Path.Field(), dropper)
		} else {
			stored := s.Path.Find(s.at.Object)
			h.damaged = func(node *tree.Node) bool {
				return nullsIn(node) < nullsIn(s.Sent) && diff.Covers(stored, node, s.Type)
			}
			h.Message = fmt.Sprintf("The %s has %s in %s, but %s dropped them, so the entries after them moved; set the list with a JSON patch.",
				s.source(), english.Plural(nullsIn(s.Sent), "null", "nulls"), s.Path.Field(), dropper)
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
	object := c.Object
	if object == nil && c.Prior != nil {
		object = c.Prior.Object
	}
	for _, operation := range diff.All(c.Request) {
		value, pointer := operation.Get("value"), timeline.PointerNames(operation.Get("path").Text())
		if value == nil || operation.Get("op").Text() == "test" || len(pointer) == 0 || pointer[0] == "status" {
			continue
		}
		path, t := diff.ParsePath(pointer, c.Type, object)
		if t != nil && path.Last().List != nil {
			path[len(path)-1].Entry = value
		}
		for _, null := range diff.NullsAt(path, value, t) {
			dropped := null.Type.Shape != schema.Free
			if c.Seen() {
				dropped = null.Path.Find(c.Object) == nil && null.Path.Parent().Find(c.Object) != nil
			}
			if dropped && !null.Type.Nullable && meantAsValue(null, len(null.Path) > len(path)) {
				hits = append(hits, Hit{
					Cause: SchemaPruning, Severity: finding.Warning, Path: null.Path, Value: null.Node, At: c, Write: c, damaged: absent,
					Message: fmt.Sprintf("A JSON patch set %s to null, which its CRD does not allow, so the server dropped the field; mark it nullable, or use remove if that was meant.", null.Path.Field()),
				})
			}
		}
	}
	return hits
}

// meantAsValue leaves out the nulls that Go clients send for an empty list or map and, inside a larger value, for an unset object or time.
func meantAsValue(null diff.Null, inside bool) bool {
	shape := null.Type.Shape
	return shape != schema.List && shape != schema.Map && (!inside || shape != schema.Struct && null.Path.Field() != "creationTimestamp")
}
