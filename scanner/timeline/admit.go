package timeline

import (
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
)

// admit does to a replayed object what the log shows the server to have done
// next: prune it to the CRD versions that it came through and is stored in, and
// apply the patches of mutating webhooks.
func (c *Change) admit() {
	if !c.Replayed || c.Object == nil {
		return
	}
	if definition := c.context.Definitions.At(c.Moment()); definition != nil && !definition.Converts && len(definition.Versions) > 1 {
		for _, version := range []string{c.Via(), definition.Storage} {
			for _, miss := range diff.Unstored(c.Object, nil, c.TypeOf(version)) {
				if miss.Kind == diff.UnknownField {
					c.Object = miss.Path.With(c.Object, nil)
				}
			}
		}
	}
	for _, mutation := range c.Mutations() {
		// A patch can fail on an object that lacks the server's defaults. The object is then left as it is.
		if text, err := applyPatch(c.Object, mutation.Patch, JSONPatch, c.Type); err == nil && mutation.Patch != nil {
			if mutated := c.context.Reader.Untrusted(jsonwalk.View(text)); mutated.Get("metadata") != nil {
				c.Object = mutated
			}
		}
	}
}
