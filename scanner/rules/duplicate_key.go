package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// DuplicateKey finds entries of one list that share a merge key.
var DuplicateKey = &Rule{Name: "duplicate-key", Wakes: BadKey | Invalid, check: duplicateKeys}

// twins describes the duplicates of one hit. Those of one list that are described alike share a hit.
type twins struct {
	path                        string
	first, healed               *timeline.Change
	valid, differ, manifestOnly bool
	blocked                     *timeline.Change // a server-side apply that they had refused
}

func duplicateKeys(c *Case) (hits []Hit) {
	blocked := slices.DeleteFunc(slices.Clone(c.Changes), func(change *timeline.Change) bool {
		return !change.Invalid() || !strings.Contains(change.Refusal().Get("message").Text(), "duplicate entries for key")
	})
	position := map[twins]int{}
	var descriptions []twins
	for _, e := range append(c.episodesOf(false), c.blockingStatus(blocked)...) {
		d := twins{path: e.Path.String(), first: e.first, healed: e.healed, valid: e.Valid(), manifestOnly: e.manifestOnly}
		d.differ = slices.ContainsFunc(e.Entries, func(entry *tree.Node) bool { return !tree.Equal(entry, e.Entries[0]) })
		if i := slices.IndexFunc(blocked, func(refused *timeline.Change) bool { return blocks(e.Path, refused) }); i >= 0 && !d.valid {
			d.blocked = blocked[i]
		}
		if i, ok := position[d]; ok {
			hits[i].Entries = append(hits[i].Entries, e.Entries...)
		} else if h := c.latentHit(e); !d.valid || h.Status == finding.Open {
			position[d], hits, descriptions = len(hits), append(hits, h), append(descriptions, d)
		}
	}
	for i, d := range descriptions {
		h := &hits[i]
		if webhook := adderOf(h); webhook != "" {
			h.Via = "webhook " + webhook
		}
		if h.Message, h.damaged = d.message(h), repeating(h.List, h.Entries); d.valid {
			h.Severity = finding.Info
		}
	}
	return append(hits, refusedTwins(blocked)...)
}

// adderOf returns the mutating webhook that the log shows to have added one of the twins to a list that was sent without them, or "".
func adderOf(h *Hit) string {
	repeats := repeating(h.List, h.Entries)
	if h.Write == nil || repeats(h.Path.Find(h.Write.Request)) || repeats(h.Write.Manifest.Find(h.Path)) {
		return ""
	}
	for _, mutation := range h.Write.Mutations() {
		for _, operation := range diff.All(mutation.Patch) {
			value, names := operation.Get("value"), timeline.PointerNames(operation.Get("path").Text())
			if overlaps(names, h.Path) && (len(names) == len(h.Path) && repeats(value) || len(names) == len(h.Path)+1 && diff.Key(h.List, value) == diff.Key(h.List, h.Entries[0])) {
				return mutation.Webhook
			}
		}
	}
	return ""
}

// repeating returns the test for a list that repeats the key of one of the entries.
func repeating(list *schema.Type, entries []*tree.Node) func(*tree.Node) bool {
	return func(node *tree.Node) bool {
		groups := diff.ByKey(list, node)
		return slices.ContainsFunc(entries, func(entry *tree.Node) bool { return len(groups[diff.Key(list, entry)]) > 1 })
	}
}

func blocks(list diff.Path, refused *timeline.Change) bool {
	return strings.Contains(refused.Refusal().Get("message").Text(), "."+list.Field()+": duplicate entries")
}

// blockingStatus returns the duplicates in the status that had an apply refused. Otherwise they are the controllers' business.
func (c *Case) blockingStatus(blocked []*timeline.Change) (episodes []*episode) {
	seen := map[string]bool{}
	for _, refused := range blocked {
		if refused.Prior == nil {
			continue
		}
		for _, fault := range diff.StatusFaults(refused.Prior.Object, refused.Prior.Type) {
			if place := fault.Path.String() + fault.Label(); !fault.Keyless && blocks(fault.Path, refused) && !seen[place] {
				still := func(change *timeline.Change) bool {
					return repeating(fault.List, fault.Entries)(fault.Path.Find(change.Object))
				}
				e := &episode{Fault: fault, first: refused.Prior, last: refused.Prior}
				for e.first.Prior != nil && still(e.first.Prior) {
					e.first = e.first.Prior
				}
				if !still(c.Last) {
					e.healed = c.Last
				}
				seen[place], episodes = true, append(episodes, e)
			}
		}
	}
	return episodes
}

// refusedTwins reports the first server-side apply that was refused for duplicates in its own body.
func refusedTwins(blocked []*timeline.Change) (hits []Hit) {
	seen := map[string]bool{}
	for _, refused := range blocked {
		for _, fault := range diff.Faults(refused.Request, refused.Type) {
			if place := fault.Path.String() + fault.Label(); !fault.Keyless && !fault.Valid() && !seen[place] {
				seen[place] = true
				hits = append(hits, Hit{
					Severity: finding.Info, Status: finding.Refused, Path: fault.Path, List: fault.List, Entries: fault.Entries, At: refused, Write: refused,
					Message: fmt.Sprintf("A server-side apply was refused because it repeats %s; keep one entry in the source.", subject(fault.Path, fault.List, fault.Entries)),
				})
			}
		}
	}
	return hits
}

func (d twins) message(h *Hit) string {
	what := subject(h.Path, h.List, h.Entries)
	switch {
	case d.valid:
		return fmt.Sprintf("Entries share the merge key %s, which is valid, but a client-side apply or strategic patch to one can erase or alter the other; use server-side apply.", what)
	case h.Status == finding.Healed:
		return fmt.Sprintf("%s was repeated for a time, and is no longer.", what)
	case h.Status == finding.Deleted:
		return fmt.Sprintf("%s was repeated until the object was deleted.", what)
	case d.manifestOnly:
		return fmt.Sprintf("%s is repeated only in the manifest, so removing the extra copy there and applying will leave the object without it; use lacuna repair.", what)
	}
	values := "with identical entries"
	if d.differ {
		values = "with different values" + winner(h.List)
	}
	hazard := "removing one copy and applying will erase them all; use lacuna repair"
	switch {
	case h.Path[0].Field == "status":
		hazard = "the server has to be upgraded to 1.31 or later, or the object patched instead"
	case h.Via != "":
		hazard = "the mutating " + h.Via + " adds a copy, so have it skip a key that is there"
	case h.At.Unapplied():
		hazard = "remove the extra copy before applying, since afterwards that erases them all"
	case h.List.Borrowed:
		hazard = "its controller copies them into workloads where a patch can erase them all, so keep one"
	case h.List.Custom:
		hazard = "the CRD keys this list, so the server can refuse writes until one is removed"
	}
	if d.blocked != nil {
		hazard = "it blocks server-side apply, and " + hazard
	}
	return fmt.Sprintf("%s is repeated, %s: %s.", what, values, hazard)
}

// winner says what the kubelet makes of twins that differ, which no schema tells.
func winner(list *schema.Type) string {
	entry := list.Entry()
	switch {
	case entry.Name == "core.v1.EnvVar" || list.Borrowed && entry.Member("valueFrom") != nil && entry.Member("image") == nil:
		return " (the last one wins at run time)"
	case slices.Contains([]string{"core.v1.Volume", "core.v1.VolumeMount", "core.v1.VolumeDevice", "core.v1.Container"}, entry.Name):
		return " (none wins: the server refuses such Pods)"
	case !list.Custom:
		return " (all take effect)"
	}
	return ""
}
