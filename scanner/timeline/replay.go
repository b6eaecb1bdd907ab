package timeline

import (
	"encoding/base64"
	"slices"
	"time"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
)

// replay works out the result of an accepted write whose response was not logged.
// It lacks what only the server adds: defaults, and the work of admission.
func (c *Change) replay() {
	var prior *tree.Node
	if c.Prior != nil {
		prior = c.Prior.Object
	}
	switch {
	case c.Outcome == decode.Deleted && c.Response == nil && len(prior.At("metadata", "finalizers").Entries()) > 0:
		c.Outcome, c.Object = decode.Stored, prior.With(tree.NewString(c.Time.Format(time.RFC3339)), "metadata", "deletionTimestamp")
	case c.Outcome != decode.Stored || c.Request == nil || c.Seen():
		return
	case c.Code == 201 && c.Verb == "patch":
		c.Object = c.stored(c.Request, nil)
	case prior == nil:
	case c.Subresource == "binding":
		c.Object = c.bound(prior)
	case c.Subresource == "scale":
		if replicas := c.Request.At("spec", "replicas"); !c.Custom() && c.PatchType() != JSONPatch {
			if replicas == nil {
				replicas = tree.NewInt(0)
			}
			c.Object = prior.With(replicas, "spec", "replicas")
		}
	case c.Verb == "patch":
		c.Object = c.replayPatch(prior)
	case c.Verb == "update" && c.Subresource == "":
		c.Object = c.Request.With(prior.Get("status"), "status")
		for _, name := range []string{"uid", "creationTimestamp", "deletionTimestamp"} {
			c.Object = c.Object.With(prior.At("metadata", name), "metadata", name)
		}
	case c.Subresource == "status" && c.Object == nil:
		c.Object = prior.With(c.Request.Get("status"), "status")
	}
	if c.Object == nil {
		return
	}
	if c.Resource == "secrets" && !c.Custom() {
		c.Object = withoutStringData(c.Object)
	}
	c.Replayed, c.Type = true, c.TypeOf(c.apiVersion())
	if c.Subresource == "" && decode.Released(c.Object) {
		c.Outcome, c.Object, c.Replayed = decode.Deleted, nil, false
	}
}

// bound returns a Pod as a binding leaves it: on its node, and no longer unschedulable.
func (c *Change) bound(pod *tree.Node) *tree.Node {
	scheduled := tree.NewObject(tree.NewString("PodScheduled").Named("type"), tree.NewString("True").Named("status"))
	conditions := slices.DeleteFunc(slices.Clone(pod.At("status", "conditions").Entries()), func(condition tree.Node) bool {
		return tree.Equal(condition.Get("type"), scheduled.Get("type"))
	})
	return pod.With(c.Request.At("target", "name"), "spec", "nodeName").With(tree.NewArray(append(conditions, *scheduled)...), "status", "conditions")
}

// withoutStringData returns a Secret as it is stored, with its stringData encoded into its data.
func withoutStringData(secret *tree.Node) *tree.Node {
	plain := secret.Get("stringData")
	if len(plain.Members()) == 0 {
		return secret.With(nil, "stringData")
	}
	replaced := plain.Index()
	data := slices.DeleteFunc(slices.Clone(secret.Get("data").Members()), func(m tree.Node) bool { return replaced.Get(m.Name) != nil })
	for _, m := range plain.Members() {
		data = append(data, tree.NewString(base64.StdEncoding.EncodeToString([]byte(m.Text()))).Named(m.Name))
	}
	return secret.With(nil, "stringData").With(tree.NewObject(data...), "data")
}

func (c *Change) replayPatch(prior *tree.Node) *tree.Node {
	if c.Comparable(c.Prior.apiVersion()) == schema.Unknown() && c.Via() != c.Prior.apiVersion() {
		return nil // only the server can convert the object to the patch's version
	}
	var result *tree.Node
	switch how := c.PatchType(); how {
	case ServerSideApply:
		result = c.serverApply(prior)
	case MergeOrStrategic:
		// kubectl patch and the client libraries default to strategic.
		result = c.patched(prior, StrategicPatch)
		merged := c.patched(prior, MergePatch)
		if c.Ambiguous = result != nil && c.Subresource == "" && !tree.Equal(result, merged); result == nil {
			result = merged
		}
	default:
		result = c.patched(prior, how)
	}
	if result == nil {
		return nil
	}
	if c.Subresource == "status" {
		result = prior.With(result.Get("status"), "status").With(result.Get("metadata"), "metadata")
	}
	return c.stored(result, prior)
}

// stored returns an object without what the server would not keep.
func (c *Change) stored(object, prior *tree.Node) *tree.Node {
	return prune(object, prior, c.Type, c.Strict())
}

// prune drops unknown fields, and the nulls and empty lists that are not stored.
// A field is known after all if a strict server took it, or had stored it before.
// Whatever loses nothing stays the node that it was, which later versions can share.
func prune(node, prior *tree.Node, t *schema.Type, strict bool) *tree.Node {
	if t.Shape != schema.Struct && t.Shape != schema.Map && t.Shape != schema.List || tree.Same(node, prior) {
		return node
	}
	intact := len(node.Shadowed()) == 0
	pruned := func(child, prior *tree.Node, t *schema.Type) *tree.Node {
		rest := prune(child, prior, t, strict)
		intact = intact && rest == child
		return rest
	}
	switch node.Kind() {
	case tree.Array:
		entries := node.Entries()
		kept, old := make([]tree.Node, len(entries)), prior.Entries()
		for i := range entries {
			var earlier *tree.Node
			if i < len(old) {
				earlier = &old[i]
			}
			kept[i] = *pruned(&entries[i], earlier, t.Entry())
		}
		if !intact {
			return tree.NewArray(kept...)
		}
	case tree.Object:
		kept, old := make([]tree.Node, 0, len(node.Members())), prior.Index()
		for i, members := 0, node.Members(); i < len(members); i++ {
			m := &members[i]
			switch member, field := t.Member(m.Name), t.Field(m.Name); {
			case member == nil:
				if (strict || old.Get(m.Name) != nil || schema.Retired(t, m.Name)) && !diff.IsDirective(t, m.Name) {
					kept = append(kept, *m)
				}
			case m.Kind() == tree.Null && !member.Nullable && member.Shape != schema.Free && old.Get(m.Name).Kind() != tree.Null:
			case field != nil && field.OmitEmpty && !field.Pointer && len(m.Members()) == 0 && diff.Empty(m, member, false):
			default:
				kept = append(kept, pruned(m, old.Get(m.Name), member).Named(m.Name))
			}
		}
		if !intact || len(kept) < len(node.Members()) {
			return tree.NewObject(kept...)
		}
	}
	return node
}
