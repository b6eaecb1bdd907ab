package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// NullInjected finds nulls that nobody sent.
var NullInjected = &Rule{Name: "null-injected", Wakes: Null | Invalid, check: injectedNulls}

func injectedNulls(c *Case) (hits []Hit) {
	refused := refusals{}
	for _, change := range c.Changes {
		for _, path := range refusedNulls(change) {
			if refused.retries(change, path) {
				continue
			}
			hits = append(hits, Hit{
				Cause: ApplyRemoval, Severity: finding.Warning, Status: finding.Refused, Path: path, At: change, Write: change,
				Message: fmt.Sprintf("A server-side apply emptied %s, the server made that a null, and then refused the write for it; remove the field with a patch, then apply again.", path.Field()),
			})
		}
		if !change.Seen() || change.Outcome != decode.Stored && change.Prior != nil || change.Prior != nil && sameState(change.Prior, change) {
			continue
		}
		for _, null := range diff.Nulls(change.Object, change.Type) {
			if h := storedNull(change, null); h.Severity != "" {
				h.Cause, h.Path, h.At = ApplyRemoval, null.Path, change
				h.damaged = func(node *tree.Node) bool { return node.Kind() == tree.Null }
				h.Message = fmt.Sprintf("A server-side apply emptied %s and the server stored a null that nobody sent; remove it with lacuna repair.", null.Path.Field())
				hits = append(hits, h)
			}
		}
	}
	return hits
}

func storedNull(c *timeline.Change, null diff.Null) Hit {
	var before *tree.Node
	if c.Prior != nil {
		before = null.Path.Find(c.Prior.Object)
	}
	if before.Kind() == tree.Null || c.Manifest.Find(null.Path).Kind() == tree.Null {
		return Hit{}
	}
	if c.Request != nil && c.Subresource == "" {
		sent := null.Path.Find(c.Request)
		if c.Applied() && (sent.Kind() >= tree.Object || sent == nil && before != nil && !c.Gap) {
			return Hit{Severity: finding.Error, Write: c, Value: before}
		}
		if !c.Gap || sent != nil {
			return Hit{}
		}
	}
	// A null that was sent has an owner. Free-form content also gets nulls from webhooks, so it needs its history.
	applied := slices.ContainsFunc(decode.Managers(c.Object), func(m decode.Manager) bool { return m.Applies })
	if !applied || c.Creates() || ownership(c.Object, null.Path) != diff.Unowned || before == nil && (!c.Gap || null.Type.Shape == schema.Free) {
		return Hit{}
	}
	h := Hit{Severity: finding.Warning, Value: before}
	if !c.Gap {
		h.Write = c
	}
	return h
}

// refusedNulls returns the paths at which a server-side apply was refused for a null that its body does not have.
func refusedNulls(c *timeline.Change) (paths []diff.Path) {
	if !c.Invalid() || c.PatchType() != timeline.ServerSideApply {
		return nil
	}
	var object *tree.Node
	if c.Prior != nil {
		object = c.Prior.Object
	}
	for _, cause := range c.Refusal().At("details", "causes").Entries() {
		if reason := cause.Get("message").Text(); !strings.Contains(reason, "must be of type") || !strings.HasSuffix(reason, `"null"`) {
			continue
		}
		if path, _ := serverPath(cause.Get("field").Text(), c.Type, object); len(path) > 0 && !hasNull(c.Request, path.Field(), false) {
			paths = append(paths, path)
		}
	}
	return paths
}

// hasNull reports whether any member of a name is null, or is a list with a null in it.
func hasNull(node *tree.Node, name string, named bool) bool {
	return named && node.Kind() == tree.Null ||
		slices.ContainsFunc(node.Entries(), func(entry tree.Node) bool { return hasNull(&entry, name, named) }) ||
		slices.ContainsFunc(node.Members(), func(m tree.Node) bool { return hasNull(&m, name, m.Name == name) })
}
