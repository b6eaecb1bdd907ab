package story

import (
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/internal/yamljson"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/mask"
	"github.com/lacuna-k8s/lacuna/scanner/repair"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// longPatch is the size past which a patch would push the story off the screen.
const longPatch = 1 << 10

// Story returns all that is known of a finding, which was made from a hit.
// Caused gives the IDs of the findings that a change caused.
func (t Teller) Story(f *finding.Finding, c *rules.Case, h *rules.Hit, plan repair.Plan, caused map[*timeline.Change][]string) *report.Story {
	s := &report.Story{Finding: *f, Lost: t.lost(h), Repair: plan.Steps}
	change := func(one *timeline.Change) *report.Change {
		told := t.Change(c.Timeline, one, Detail{Values: true})
		told.Findings = caused[one]
		return &told
	}
	s.Trigger = change(h.At)
	if h.Fault != nil && h.Fault != h.At && slices.Contains(c.Changes, h.Fault) {
		s.Fault = change(h.Fault)
	}
	if h.Write != nil && h.Write.Request != nil {
		request := mask.Request(h.Write, t.Reveal)
		if decode.LastApplied(request).Kind() == tree.String { // one long line that buries the patch
			request = request.With(tree.NewString("(the new manifest)"), "metadata", "annotations", decode.LastAppliedKey)
		}
		s.Request = toYAML(request)
	}
	if c.Last != nil {
		s.Object = toYAML(mask.Object(c.Last, false, t.Reveal))
		s.PathLine = lineOf(s.Object, h.Path)
	}
	for _, one := range c.Changes {
		if !Routine(one) || caused[one] != nil && !one.Implied {
			s.Timeline = append(s.Timeline, *change(one))
		}
	}
	hides := func(one *timeline.Change) bool { return mask.Hides(one, t.Reveal) }
	if plan.Patch != nil && (t.Reveal == report.NoValues || len(plan.Patch) > longPatch || slices.ContainsFunc([]*timeline.Change{h.At, h.At.Prior, c.Last}, hides)) {
		s.Repair = plan.WithoutValues(f.ID)
	}
	return s
}

func (t Teller) lost(h *rules.Hit) (edits []report.Edit) {
	add := func(path diff.Path, value *tree.Node) {
		edit := report.Edit{Op: report.Removed, Path: path.String(), Before: t.value(h.At, path, value)}
		if h.Latent() {
			edit.Op, edit.Before, edit.After = report.Added, nil, edit.Before
		}
		edits = append(edits, edit)
	}
	positions := map[*tree.Node]int{}
	for i, entry := range diff.All(h.Path.Find(h.At.Before())) {
		positions[entry] = i
	}
	for i, entry := range h.Entries {
		if at, ok := positions[entry]; ok {
			i = at
		}
		add(h.Path.To(diff.Step{List: h.List, Entry: entry, Index: i}), entry)
	}
	if h.Value != nil {
		add(h.Path, h.Value)
	}
	return edits
}

func toYAML(node *tree.Node) string {
	text, err := yaml.Marshal(node.Value())
	if err != nil {
		return node.String() + "\n" // JSON is YAML too
	}
	return string(text)
}

func lineOf(text string, path diff.Path) int {
	for document := range yamljson.Documents([]byte(text)) {
		var reader tree.Reader
		if root := reader.JSON(jsonwalk.View(document.JSON)); root != nil {
			return path.Nearest(root).Line(root)
		}
	}
	return 0
}
