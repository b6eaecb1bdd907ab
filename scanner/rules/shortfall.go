package rules

import (
	"slices"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A shortfall is something that a request sent, or a manifest declares, and
// that the object lacks. Three rules each take their own kinds.
type shortfall struct {
	diff.Miss
	at       *timeline.Change
	declared bool // by a manifest, and not by the request
	// direct says that the object was seen straight after the write. Otherwise
	// anyone may have changed it since.
	direct bool
	// lapsed says that this write lost it, although the manifest came earlier.
	lapsed bool
}

// shortfallsOf returns the case's shortfalls of some kinds.
func (c *Case) shortfallsOf(kinds ...diff.MissKind) []shortfall {
	if c.shortfalls == nil {
		c.shortfalls = []shortfall{}
		for _, change := range c.Changes {
			// The manifest goes first, since its hits end when it stops asking.
			if m := change.Manifest; m != nil && (change.Applies || observes(change)) {
				for _, miss := range manifestMisses(change) {
					if m.Doubtful() && !change.Applies { // only entries that the release before it declares too are sure
						if miss.Entries = common(miss, m.Previous); miss.Kind != diff.AbsentEntries || len(miss.Entries) == 0 {
							continue
						}
					}
					c.shortfalls = append(c.shortfalls, shortfall{Miss: miss, at: change, declared: true, direct: change.Applies})
				}
			}
			for _, miss := range requestMisses(change) {
				c.shortfalls = append(c.shortfalls, shortfall{Miss: miss, at: change, direct: true})
			}
			for _, miss := range lapses(change) {
				c.shortfalls = append(c.shortfalls, shortfall{Miss: miss, at: change, declared: true, lapsed: true})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(c.shortfalls), func(s shortfall) bool { return !slices.Contains(kinds, s.Kind) })
}

// lapses returns what is declared and was stored until a write that did not ask to remove it, so is still booked.
// A webhook or a conversion that does not know a field drops it from every object that passes through.
func lapses(c *timeline.Change) (misses []diff.Miss) {
	if c.Manifest == nil || c.Manifest.Doubtful() || c.Applies || c.Outcome != decode.Stored || c.Subresource != "" || !c.Seen() || c.Before() == nil || sameState(c.Prior, c) {
		return nil
	}
	for _, miss := range manifestMisses(c) {
		before := miss.Path.Find(c.Before())
		miss.Entries = slices.DeleteFunc(miss.Entries, func(entry *tree.Node) bool {
			return miss.Kind != diff.AbsentEntries || len(diff.Twins(miss.Type, before, entry)) == 0 || !booked(c, miss.Path.To(diff.Step{List: miss.Type, Entry: entry}))
		})
		if len(miss.Entries) > 0 && len(miss.Type.Keys) > 0 || miss.Kind == diff.AbsentField && before != nil && booked(c, miss.Path) {
			misses = append(misses, miss)
		}
	}
	return misses
}

func common(miss diff.Miss, other *timeline.Manifest) []*tree.Node {
	return slices.DeleteFunc(slices.Clone(miss.Entries), func(entry *tree.Node) bool { return len(diff.Twins(miss.Type, other.Find(miss.Path), entry)) == 0 })
}

// observes reports whether a change shows the object with no sight of how its manifest was applied.
func observes(c *timeline.Change) bool {
	return c.Object != nil && (c.Gap || c.Prior == nil || c.Implied) && (!c.Replayed || c.Verb != "patch")
}

func manifestMisses(c *timeline.Change) []diff.Miss {
	stored := c.Object
	if c.Unapplied() {
		stored = nil
	}
	return diff.Unstored(c.Manifest.Root, stored, c.Comparable(c.Manifest.APIVersion()))
}

func manifestFaults(c *timeline.Change) []diff.Fault {
	if c.Manifest.Doubtful() {
		return nil // Helm's next upgrade starts from the last release that worked
	}
	t := c.LatestType()
	if !c.Custom() {
		t = c.Comparable(c.Manifest.APIVersion())
	}
	return diff.Faults(c.Manifest.Root, t)
}

func requestMisses(c *timeline.Change) []diff.Miss {
	// The logged body of a create or an update has been through the schema, so only a real result can fall short of it.
	if !c.Accepted() || c.Outcome == decode.Deleted || c.Verb != "patch" && !c.Seen() && len(c.Mutations()) == 0 {
		return nil
	}
	sent, whole := c.Sent()
	if sent == nil {
		return nil
	}
	result, t := c.Object, c.Comparable(c.Via())
	// A webhook converted what is stored, and converted it back for the reply.
	if t == schema.Unknown() && sent == c.Request && c.Response.Get("apiVersion").Text() == c.Via() {
		result, t = c.Response, c.TypeOf(c.Via())
	}
	return slices.DeleteFunc(diff.Unstored(sent, result, t), func(m diff.Miss) bool {
		switch {
		case m.Kind == diff.UnknownField:
			return c.Strict() && !c.Seen()
		case m.Kind == diff.HiddenField || m.Kind == diff.OverriddenKey:
			return false
		case !c.Seen() && (c.Ambiguous || m.Kind == diff.AbsentField || m.Kind == diff.AbsentEntries):
			return webhookAt(c, m.Path) == "" && !storageLacks(c, m.Path)
		case byController(c): // Kubernetes sets gated fields whether or not their gates are on
			return true
		case !whole || len(c.Mutations()) > 0:
			return false
		}
		// A field that was only carried along is the server's to clear, as when a Service changes type.
		return c.Before() == nil || tree.Equal(m.Path.Find(c.Before()), m.Sent)
	})
}

// hit starts the hit for a shortfall.
func (s shortfall) hit(cause string) Hit {
	h := Hit{Cause: cause, Severity: finding.Warning, Path: s.Path, Declared: s.declared, At: s.at}
	if s.Entries != nil {
		h.List, h.Entries = s.Type, s.Entries
	} else {
		h.Value = s.Sent
	}
	switch {
	case s.direct:
		h.Write, h.Severity = s.at, proven(s.at)
	case s.lapsed:
		h.Write = s.at
	case cause != "" || !s.at.Rewritten: // what a webhook or a conversion drops, it can drop from any write
		h.Write = s.at.Delivery
	}
	return h
}

// source names where the lost thing came from, for a message.
func (s shortfall) source() string {
	switch {
	case !s.declared:
		return "request"
	case s.at.Manifest.Release != nil:
		return "Helm release"
	}
	return "manifest"
}

// booked reports whether managedFields still lists something that the object lacks.
// The server books a write before webhooks and feature gates act on it, whereas a
// deliberate removal takes the booking away too.
func booked(c *timeline.Change, path diff.Path) bool {
	return c.Seen() && ownership(c.Object, path) >= diff.Shared
}

// storageLacks reports whether the version in which a custom resource is stored has no such path.
func storageLacks(c *timeline.Change, path diff.Path) bool {
	definition := c.Definitions().At(c.Moment())
	return definition != nil && !definition.Converts && path.TypeIn(c.TypeOf(definition.Storage)) == nil
}

// dropper says what took something out of a write that the schema allows.
func (c *Case) dropper(at *timeline.Change, path diff.Path) (via, phrase string) {
	if webhook := webhookAt(at, path); webhook != "" {
		return "webhook " + webhook, "the mutating webhook " + webhook + " removed it"
	}
	switch {
	case storageLacks(at, path):
		return ViaOldVersion, "the version in which the CRD stores its objects lacks it"
	case !at.Custom() && !booked(at, path) && len(decode.Managers(at.Object)) > 0:
		return "", "the server dropped it, because it is older than the field or the field does not apply"
	case at.Custom() && at.Definitions() == nil:
		return "", "the server dropped it, most likely because the CRD lacks it"
	case at.Custom():
		return "", "the server dropped it, because of a mutating webhook or of the CRD as it then was"
	case c.NoWebhooks || at.Logged() && !at.Gap && len(at.Mutations()) == 0:
		return "feature gate", "the server dropped it, as it does when a feature gate is off or the field does not apply"
	}
	return "", "the server dropped it, because of a feature gate or a mutating webhook"
}
