package rules

import (
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// refusals remembers the latest refused write of each user at each path.
type refusals map[[2]string]*timeline.Change

// retries reports whether a refused write only repeats an earlier one, on an object that has not changed since.
func (r refusals) retries(c *timeline.Change, path diff.Path) bool {
	place := [2]string{c.User, path.String()}
	earlier := r[place]
	r[place] = c
	return earlier != nil && (earlier.Prior == c.Prior || earlier.Prior != nil && sameState(earlier.Prior, c.Prior))
}

// serverPath reads a path in a validation error, such as "spec.ports[1].name".
func serverPath(text string, t *schema.Type, object *tree.Node) (diff.Path, *schema.Type) {
	return diff.ParsePath(strings.FieldsFunc(text, func(r rune) bool { return r == '.' || r == '[' || r == ']' }), t, object)
}
