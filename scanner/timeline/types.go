package timeline

import (
	"cmp"
	"slices"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
)

// Definitions is the history of one CRD, oldest first.
type Definitions []Defined

// Defined is a CRD from some moment on.
type Defined struct {
	Since Moment
	*decode.Definition
}

// At returns the definition in force at a moment. Before the first that is
// known, the first stands in. It is nil if there is none.
func (d Definitions) At(m Moment) *decode.Definition {
	for i, defined := range slices.Backward(d) {
		if i == 0 || !defined.Since.After(m) {
			return defined.Definition
		}
	}
	return nil
}

// Latest returns the newest definition, or nil.
func (d Definitions) Latest() *decode.Definition { return d.At(Moment{}) }

// DefinedBefore reports whether the object's CRD, if it has one, is known not to have changed since an earlier logged write.
func (c *Change) DefinedBefore(write *Change) bool {
	for _, defined := range slices.Backward(c.context.Definitions) {
		if !defined.Since.After(c.Moment()) {
			_, latest := c.context.Clock.Bounds(defined.Since.Revision)
			return cmp.Or(defined.Since.Time, latest, write.Received).Before(write.Received)
		}
	}
	return true
}

func (x *Context) kindOf(ref decode.Ref) string {
	if definition := x.Definitions.Latest(); definition != nil {
		return definition.Kind
	}
	if kind := schema.KindOfResource(ref.Resource); kind != nil && !ref.Custom() {
		return kind.Name
	}
	return cmp.Or(x.Kind, ref.Resource)
}

// Definitions returns the history of the object's CRD.
func (c *Change) Definitions() Definitions { return c.context.Definitions }

func (c *Change) apiVersion() string {
	if version := c.Object.Get("apiVersion").Text(); version != "" {
		return version
	}
	if c.Prior != nil && !c.Logged() {
		return c.Prior.apiVersion()
	}
	return c.Via()
}

// Via returns the apiVersion through which the write came, as far as is known.
func (c *Change) Via() string {
	switch {
	case !c.Logged():
		return c.Booked().APIVersion
	case c.ViaGroup == "":
		return c.ViaVersion
	}
	return c.ViaGroup + "/" + c.ViaVersion
}

// TypeOf returns the type that one version of the object's kind had at the time of the change.
func (c *Change) TypeOf(apiVersion string) *schema.Type {
	if c.Custom() {
		return versionOf(c.context.Definitions.At(c.Moment()), apiVersion)
	}
	if t := schema.Builtin(apiVersion, c.Kind); t != nil {
		return t
	}
	return schema.Unknown()
}

// LatestType returns Type as the newest CRD has it, which may have made a list keyed since.
func (c *Change) LatestType() *schema.Type {
	if c.Custom() && len(c.context.Definitions) > 1 {
		return versionOf(c.context.Definitions.Latest(), c.apiVersion())
	}
	return c.Type
}

func versionOf(definition *decode.Definition, apiVersion string) *schema.Type {
	_, version := schema.SplitAPIVersion(apiVersion)
	if definition == nil || definition.Versions[version] == nil {
		return schema.Undefined()
	}
	return definition.Versions[version]
}

// Comparable returns the type by which to compare a value of some apiVersion with the change's Object.
func (c *Change) Comparable(apiVersion string) *schema.Type {
	own := c.apiVersion()
	switch {
	case apiVersion == own:
		return c.Type
	case !c.Custom():
		return schema.Common(c.TypeOf(apiVersion), c.Type)
	}
	if definition := c.context.Definitions.At(c.Moment()); definition == nil || definition.Converts || versionOf(definition, apiVersion) == schema.Undefined() {
		return schema.Unknown() // a webhook may have moved anything but the metadata, before that version was retired too
	}
	return c.TypeOf(apiVersion)
}

// PriorType returns the type by which to compare Prior's object with the change's.
func (c *Change) PriorType() *schema.Type { return c.Comparable(c.Prior.apiVersion()) }
