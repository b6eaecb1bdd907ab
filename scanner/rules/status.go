package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// lasts reports whether the damage is still there after a later change.
func (h *Hit) lasts(c *timeline.Change) bool {
	if h.Declared && c.Manifest != nil && (h.Shows(c.Manifest.Root, h.Path) || c.Manifest.Find(h.Path) == nil) || h.ended != nil && h.ended(c) {
		return false // nobody asks for it any more
	}
	return h.Shows(c.Object, h.Path)
}

// settle gives each loss its status, and drops those that only repeat one that is still open.
func (c *Case) settle(hits []Hit) (settled []Hit) {
	if len(hits) == 0 {
		return nil
	}
	position := make(map[*timeline.Change]int, len(c.Changes))
	for i, change := range c.Changes {
		position[change] = i
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(position[a.At], position[b.At]) })
	type place struct{ path, key string }
	latest := map[place]*Hit{}
	for _, h := range hits {
		if h.Status != "" {
			settled = append(settled, h)
			continue
		}
		path := h.Path.String()
		repeats := func(key string) bool {
			earlier := latest[place{path, key}]
			return earlier != nil && (earlier.Healed == nil || position[earlier.Healed] > position[h.At]) && earlier.Severity.AtLeast(milder(h.Severity, finding.Warning)) &&
				(earlier.At == h.At || h.Write == nil || h.At.Gap || earlier.Cause == h.Cause && (key != "" || h.List == nil || h.Declared))
		}
		if len(h.Keys()) > 0 {
			h.Entries = slices.DeleteFunc(slices.Clone(h.Entries), func(entry *tree.Node) bool { return repeats(diff.Label(h.List, entry)) })
			if len(h.Entries) == 0 {
				continue
			}
		} else if repeats("") {
			continue
		}
		c.follow(&h, c.Changes[position[h.At]+1:])
		for _, key := range append(h.Keys(), "") {
			latest[place{path, key}] = &h
		}
		settled = append(settled, h)
	}
	return settled
}

// milder returns the lesser of two severities.
func milder(a, b finding.Severity) finding.Severity {
	if a.AtLeast(b) {
		return b
	}
	return a
}

// follow looks for the later change that ended a loss.
func (c *Case) follow(h *Hit, later []*timeline.Change) {
	checked := h.At
	for _, change := range later {
		if change.Object == nil || checked.Object != nil && sameState(checked, change) {
			continue
		}
		if checked = change; !h.lasts(change) {
			h.Status, h.Healed, h.Message = finding.Healed, change, withoutAdvice(h.Message)+"; a later write ended the loss."
			return
		}
	}
	if h.Status = finding.Open; c.Deleted {
		h.Status, h.Message = finding.Deleted, withoutAdvice(h.Message)+"; the object has since been deleted."
	}
}

// withoutAdvice returns the part of a loss's message that says what happened. A semicolon ends it.
func withoutAdvice(message string) string {
	if i := strings.LastIndex(message, "; "); i >= 0 {
		return message[:i]
	}
	return message
}
