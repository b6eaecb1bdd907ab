package rules

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A Case is all that the evidence holds about one object.
type Case struct {
	*timeline.Timeline
	// Dependents returns what the object controls, directly or not, each after its owner.
	Dependents func() []Dependent
	// NoWebhooks says that a snapshot shows the cluster to have no mutating webhook.
	NoWebhooks bool

	// What several rules need is worked out once.
	shortfalls []shortfall
	episodes   []*episode
}

// A Dependent is an object that another controls.
type Dependent struct {
	*timeline.Timeline
	Owner *timeline.Timeline
}

// nameless reports whether the log has only the prefix of a generated name, so that the object's fate is unknown.
func (c *Case) nameless() bool {
	return c.UID == "" && c.Last != nil && !c.Last.Unapplied() && c.Last.Object.At("metadata", "name").Blank()
}

// origin returns the change since which a test has held, up to and including c.
// Known says that this very write made it hold.
func origin(c *timeline.Change, holds func(*timeline.Change) bool) (first *timeline.Change, known bool) {
	for c.Prior != nil && (sameState(c.Prior, c) || holds(c.Prior)) {
		c = c.Prior
	}
	return c, !c.Gap
}

// undeclared returns those of a list's entries that no manifest or server-side apply named before a change.
func undeclared(c *timeline.Change, loss diff.Loss) []*tree.Node {
	rest := diff.Missing(loss.List, loss.Entries, c.Prior.Manifest.Find(loss.Path))
	for _, apply := range c.LastApplies() {
		rest = diff.Missing(loss.List, rest, loss.Path.Find(apply.Request))
	}
	for _, m := range decode.Managers(c.Prior.Object) {
		if m.Applies {
			rest = slices.DeleteFunc(rest, func(entry *tree.Node) bool { return owns(m, loss, entry) })
		}
	}
	return rest
}

func owns(m decode.Manager, loss diff.Loss, entry *tree.Node) bool {
	return loss.Path.To(diff.Step{List: loss.List, Entry: entry}).OwnedBy(m.Fields) != diff.Unowned
}

// ownership returns how far any manager of an object owns a path.
func ownership(object *tree.Node, path diff.Path) (most diff.Ownership) {
	for _, m := range decode.Managers(object) {
		most = max(most, path.OwnedBy(m.Fields))
	}
	return most
}

// byController reports whether Kubernetes itself made a write.
func byController(c *timeline.Change) bool {
	return slices.ContainsFunc([]string{"system:apiserver", "system:node:", "system:kube-"}, func(user string) bool { return strings.HasPrefix(c.User, user) }) ||
		strings.HasPrefix(c.UserAgent, "kube-controller-manager") ||
		slices.Contains([]string{"kube-controller-manager", "clusterrole-aggregation-controller"}, c.Manager())
}

// webhookAt returns the mutating webhook that the log shows to have changed a path in a write, or "".
func webhookAt(c *timeline.Change, path diff.Path) string {
	mutations := c.Mutations()
	for _, mutation := range mutations {
		if mutation.Patch == nil && len(mutations) == 1 {
			return mutation.Webhook
		}
		for _, operation := range mutation.Patch.Entries() {
			if names := timeline.PointerNames(operation.Get("path").Text()); overlaps(names, path) {
				return mutation.Webhook
			}
		}
	}
	return ""
}

// overlaps reports whether a JSON pointer leads to a path, through it or into it.
func overlaps(names []string, path diff.Path) bool {
	for i := range min(len(names), len(path)) {
		if path[i].List == nil && path[i].Field != names[i] {
			return false
		}
	}
	return true
}
