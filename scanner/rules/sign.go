package rules

import (
	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A Sign is something that the screen can see without judging. Signs combine with |.
type Sign uint8

// The signs.
const (
	BadKey   Sign = 1 << iota // a keyed list has a repeated or an empty key
	Left                      // something outside the status left between two versions
	Unstored                  // something sent or declared is not stored
	Null                      // a custom resource holds a null
	Invalid                   // a write was refused as invalid
	AllSigns = BadKey | Left | Unstored | Null | Invalid
)

// Signs returns the signs that a timeline shows. It needs only the versions
// that differ outside the status, and it takes no notice of gaps or authors.
func Signs(t *timeline.Timeline) (signs Sign) {
	var previous *timeline.Change
	for _, c := range t.Changes {
		if c.Invalid() {
			signs |= Invalid
		}
		if len(requestMisses(c)) > 0 || len(twinsInPatch(c)) > 0 || len(prunedNulls(c)) > 0 {
			signs |= Unstored
		}
		if m := c.Manifest; m != nil && (previous == nil || !sameState(previous, c) || c.Applies) {
			if (previous == nil || previous.Manifest != m) && len(manifestFaults(c)) > 0 {
				signs |= BadKey
			}
			if len(manifestMisses(c)) > 0 {
				signs |= Unstored
			}
		}
		if c.Object == nil {
			continue
		}
		if previous == nil || !sameState(previous, c) {
			signs |= signsOfState(c)
		}
		previous = c
	}
	return signs
}

func signsOfState(c *timeline.Change) (signs Sign) {
	if len(diff.Faults(c.Object, c.LatestType())) > 0 {
		signs |= BadKey
	}
	if len(diff.Nulls(c.Object, c.Type)) > 0 {
		signs |= Null
	}
	if c.Prior != nil && c.Outcome != decode.Unchanged &&
		(len(lossesOf(c)) > 0 || len(prunedFields(c)) > 0) {
		signs |= Left
	}
	return signs
}

// sameState is a quick proof that two changes left the same manifest and, but for the status, the same object.
func sameState(a, b *timeline.Change) bool {
	return a.Manifest == b.Manifest && a.Type == b.Type && sameMembers(a.Object, b.Object, "status", "metadata") &&
		sameMembers(a.Object.Get("metadata"), b.Object.Get("metadata"), "managedFields", "resourceVersion")
}

func sameMembers(a, b *tree.Node, skip, alsoSkip string) bool {
	count := 0
	for i, members := 0, a.Members(); i < len(members); i++ {
		if m := &members[i]; m.Name != skip && m.Name != alsoSkip {
			if count++; !tree.Same(m, b.Get(m.Name)) {
				return false
			}
		}
	}
	for i, members := 0, b.Members(); i < len(members); i++ {
		if members[i].Name != skip && members[i].Name != alsoSkip {
			count--
		}
	}
	return count == 0
}
