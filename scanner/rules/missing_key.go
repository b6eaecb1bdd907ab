package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// MissingKey finds entries of a keyed list that lack their key.
var MissingKey = &Rule{Name: "missing-key", Wakes: BadKey | Invalid, check: missingKeys}

func missingKeys(c *Case) (hits []Hit) {
	for _, e := range c.episodesOf(true) {
		h := c.latentHit(e)
		h.Cause, h.damaged = KeylessEntry, func(node *tree.Node) bool {
			return slices.ContainsFunc(diff.All(node), func(entry *tree.Node) bool { return diff.Keyless(e.List, entry) })
		}
		what := fmt.Sprintf("%s has %s with no %s", e.Path.Field(), english.Plural(len(e.Entries), "entry", "entries"), keyNames(e.List))
		switch {
		case h.Status == finding.Healed:
			h.Message = fmt.Sprintf("%s had an entry with no %s for a time, and no longer does.", e.Path.Field(), keyNames(e.List))
		case e.manifestOnly:
			h.Message = "In the manifest, " + what + ", so the next apply can fail; name or remove it there."
		default:
			h.Message = what + ", so patches to the list fail and kustomize drops its other entries; name or remove it."
		}
		hits = append(hits, h)
	}
	refused := refusals{}
	for _, change := range c.Changes {
		for _, fault := range refusedKeyless(change) {
			if refused.retries(change, fault.Path) {
				continue
			}
			hits = append(hits, Hit{
				Cause: KeylessEntry, Severity: finding.Warning, Status: finding.Refused, Path: fault.Path, List: fault.List, Entries: fault.Entries, At: change, Write: change,
				Message: fmt.Sprintf("The write was refused because an entry of %s has no %s; name it in the source, and check that kustomize has not dropped the other entries.",
					fault.Path.Field(), keyNames(fault.List)),
			})
		}
	}
	return hits
}

func keyNames(list *schema.Type) string {
	var names []string
	for _, key := range list.Keys {
		if key.Default == "" {
			names = append(names, key.Name)
		}
	}
	return strings.Join(names, " or ")
}

// refusedKeyless returns the keyless entries for which a write was refused.
func refusedKeyless(c *timeline.Change) (faults []diff.Fault) {
	if !c.Invalid() || c.Subresource != "" {
		return nil
	}
	refusal := c.Refusal()
	sent, whole := c.Sent()
	if sent == nil || c.PatchType() == timeline.JSONPatch && !whole {
		return requiredKeys(c, refusal)
	}
	reason := refusal.Get("message").Text()
	return slices.DeleteFunc(diff.Faults(sent, c.Type), func(f diff.Fault) bool {
		// Old servers log no reason. Where there is one, it has to be about this key.
		related := reason == "" || slices.ContainsFunc(f.List.Keys, func(key schema.Key) bool {
			return strings.Contains(reason, "."+key.Name+": ") || strings.Contains(reason, "key") && strings.Contains(reason, key.Name)
		}) || strings.Contains(reason, f.Path.Field()+": ")
		return !f.Keyless || !related || whole && c.Prior != nil && tree.Equal(f.Path.Find(sent), f.Path.Find(c.Prior.Object))
	})
}

// requiredKeys reads the same from the server's reply, for a log without bodies.
func requiredKeys(c *timeline.Change, refusal *tree.Node) (faults []diff.Fault) {
	if byController(c) {
		return nil // the copy of a template, whose owner has the finding
	}
	for _, cause := range refusal.At("details", "causes").Entries() {
		path, _ := serverPath(cause.Get("field").Text(), c.Type, nil)
		if cause.Get("reason").Text() != "FieldValueRequired" || len(path) < 3 {
			continue
		}
		list := path.Parent().Last().List
		if list != nil && !list.Borrowed && slices.ContainsFunc(list.Keys, func(key schema.Key) bool { return key.Name == path.Last().Field }) {
			faults = append(faults, diff.Fault{Path: path.Parent().Parent(), List: list, Keyless: true})
		}
	}
	return faults
}
