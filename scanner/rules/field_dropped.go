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
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// FieldDropped finds fields that were sent or are declared, and are not stored.
var FieldDropped = &Rule{Name: "field-dropped", Wakes: Unstored | Left, check: droppedFields}

// What a custom resource's field can be lost to.
const (
	ViaStaleCRD   = "stale CRD"
	ViaOldVersion = "older CRD version"
)

func absent(node *tree.Node) bool { return node == nil }

func droppedFields(c *Case) (hits []Hit) {
	for _, change := range c.Changes {
		if change.Before() != nil && change.Outcome == decode.Stored {
			hits = append(hits, prunedFields(change)...)
		}
	}
	for _, s := range c.shortfallsOf(diff.UnknownField, diff.AbsentField, diff.HiddenField, diff.OverriddenKey) {
		var h Hit
		switch s.Kind {
		case diff.UnknownField:
			h = unknownField(s)
		case diff.AbsentField:
			h = c.absentField(s)
		default:
			h = hiddenField(s)
		}
		if h.Message != "" {
			hits = append(hits, h)
		}
	}
	return hits
}

func unknownField(s shortfall) Hit {
	h := s.hit(SchemaPruning)
	if h.damaged = absent; !s.direct && h.Write != nil && !s.at.DefinedBefore(h.Write) {
		h.Write = nil // the field may have been stored then, and pruned by a later write
	}
	via, name := s.at.Via(), s.Path.Field()
	if s.declared {
		via = s.at.Manifest.APIVersion()
	}
	_, version := schema.SplitAPIVersion(via)
	switch current := s.at.Definitions().At(s.at.Moment()); {
	case s.at.Unapplied():
		h.Message = fmt.Sprintf("The schema of %s has no field %s here, so the server will drop or refuse it; check its spelling and indentation.", s.at.Kind, name)
	case defines(current, s.Path):
		h.Via = ViaOldVersion
		h.Message = fmt.Sprintf("The %s sets %s through %s, a version of the CRD that lacks it, so the server dropped it; use the version that has it.", s.source(), name, version)
	case defines(s.at.Definitions().Latest(), s.Path) || s.declared && s.at.Custom() && s.at.Manifest.Release != nil &&
		defines(s.at.Manifest.Release.ChartDefinition(s.at.Group, s.at.Kind), s.Path):
		h.Via = ViaStaleCRD
		h.Message = fmt.Sprintf("The %s sets %s, which the installed CRD was too old to have, so the server dropped it; upgrade the CRD, then set the field again.", s.source(), name)
	default:
		h.Message = fmt.Sprintf("The %s sets %s, which the schema of %s does not have, so the server dropped it; check its spelling and indentation.", s.source(), name, s.at.Kind)
	}
	return h
}

// defines reports whether any version of a CRD has a path.
func defines(definition *decode.Definition, path diff.Path) bool {
	if definition == nil {
		return false
	}
	for _, t := range definition.Versions {
		if path.TypeIn(t) != nil {
			return true
		}
	}
	return false
}

func (c *Case) absentField(s shortfall) Hit {
	h := s.hit("")
	if s.declared && (!booked(s.at, s.Path) && !neverStored(s) || retyped(s)) {
		return Hit{} // as far as the manifest can tell, it was removed by hand
	}
	via, phrase := c.dropper(s.at, s.Path)
	if h.Via, h.Severity, h.damaged = via, finding.Warning, absent; via == ViaOldVersion || via == "" && !booked(s.at, s.Path) {
		h.Cause = SchemaPruning
	}
	h.Message = fmt.Sprintf("The %s sets %s, but %s; do not rely on the setting.", s.source(), s.Path.Field(), phrase)
	return h
}

// retyped reports whether someone has since changed the type of an object around a declared
// field. The server then clears what the new type does not take, as with a Service's node ports.
func retyped(s shortfall) bool {
	for i := range s.Path {
		path := s.Path[:i].To(diff.Step{Field: "type"})
		if declared, stored := s.at.Manifest.Find(path), path.Find(s.at.Object); !s.direct && !declared.Blank() && !stored.Blank() && !tree.Equal(declared, stored) {
			return true
		}
	}
	return false
}

// neverStored reports whether nobody can have removed a declared field. A server
// that does not know a field drops it before it books the write.
func neverStored(s shortfall) bool {
	c, managers, release := s.at, decode.Managers(s.at.Object), s.at.Manifest.Release
	if len(managers) == 0 && c.Creates() && c.FieldManager() != "" {
		managers = []decode.Manager{{Name: c.FieldManager()}}
	}
	named := func(prefix string) bool {
		return slices.ContainsFunc(managers, func(m decode.Manager) bool { return strings.HasPrefix(m.Name, prefix) })
	}
	switch {
	case s.Path[0].Field == "metadata" || readFirst(c.Manifest.Root):
		return false
	case release == nil && len(managers) > 0 && !named("kubectl"):
		return false // a backup tool or a controller copied the annotation
	case release != nil && release.End.Revision != 0 && c.Created > release.End.Revision:
		return false // someone else has made the object again
	case c.Creates() || c.Object.At("metadata", "generation").Int() == 1 && c.Seen():
		return true
	}
	// The manager "kubectl" beside the applier's own is set-last-applied, which changes only the record.
	fresh := c.Before() != nil && c.Prior.Manifest != nil && c.Prior.Manifest.Find(s.Path) == nil && s.Path.Find(c.Before()) == nil
	return (s.direct || c.Implied && c.Witness.Form == record.Revision) && fresh && c.Request == nil && (c.Manager() != "kubectl" || !named("kubectl-client-side-apply"))
}

func hiddenField(s shortfall) Hit {
	h := s.hit(DuplicateField)
	h.Declared, h.damaged = false, func(node *tree.Node) bool {
		return node == nil || !diff.Covers(s.Sent, node, s.Type) && s.Kind == diff.OverriddenKey
	}
	if s.Sent.Kind() == tree.Array {
		h.damaged = lacking(s.Type, diff.All(s.Sent), nil)
	}
	if s.at.Object != nil && !h.Shows(s.at.Object, s.Path) && !s.at.Unapplied() {
		return Hit{} // it is stored all the same
	}
	if s.declared { // it ends when the manifest no longer repeats the key
		h.ended = func(c *timeline.Change) bool {
			return c.Manifest != nil && !slices.ContainsFunc(manifestMisses(c), func(m diff.Miss) bool { return m.Kind == s.Kind && m.Path.String() == s.Path.String() })
		}
	}
	h.Message = fmt.Sprintf("The %s repeats a key, and the last one replaced the one that set %s; merge the two.", s.source(), s.Path.Field())
	if s.Kind == diff.OverriddenKey {
		// Charts let users override a label or an annotation by writing it again.
		if h.Severity = finding.Warning; slices.Contains([]string{"labels", "annotations", "matchLabels"}, s.Path.Parent().Field()) {
			h.Severity = finding.Info
		}
		h.Message = fmt.Sprintf("The %s sets %s twice with different values, and the last one wins; keep one.", s.source(), s.Path.Field())
	}
	return h
}

// prunedFields finds what a custom resource lost to a write through a schema that lacks it.
func prunedFields(c *timeline.Change) (hits []Hit) {
	definition := c.Definitions().At(c.Moment())
	if definition == nil || definition.Converts || c.Object == nil || len(definition.Versions) == 1 && len(c.Definitions()) == 1 || c.Via() == "" ||
		c.PriorType() == schema.Unknown() {
		return nil
	}
	for _, miss := range diff.Unstored(c.Prior.Object, c.Object, c.TypeOf(c.Via())) {
		unwanted := c.Applies && c.Manifest.Find(miss.Path) == nil && c.Prior.Manifest.Find(miss.Path) != nil
		if miss.Kind != diff.UnknownField || unwanted {
			continue
		}
		h := Hit{Cause: SchemaPruning, Severity: finding.Warning, Via: ViaOldVersion, Path: miss.Path, Value: miss.Sent, At: c, Write: c, damaged: absent}
		h.Message = fmt.Sprintf("A write through %s, a version of the CRD that lacks %s, dropped the stored value; restore it with lacuna repair, and upgrade the client.", c.Via(), miss.Path.Field())
		if !defines(definition, miss.Path) { // retiring a field is part of many an upgrade
			h.Severity, h.Via = finding.Info, ViaStaleCRD
			if c.Manifest.Find(miss.Path) != nil {
				h.Severity, h.Declared = finding.Warning, true
			}
			h.Message = fmt.Sprintf("The CRD no longer has %s, so the next write dropped the stored value; check that an older CRD was not installed by mistake.", miss.Path.Field())
		}
		hits = append(hits, h)
	}
	return hits
}
