package timeline

import (
	"slices"
	"strings"
	"time"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
)

// A Manifest is what an object's author declares it to be.
type Manifest struct {
	Root *tree.Node
	// Release is the Helm release that holds it; nil for kubectl's annotation, and for a file.
	Release *Declaration
	// Previous is the manifest that it replaced, or nil.
	Previous *Manifest
}

// Doubtful reports whether it is that of a failed release, which may or may not have reached the object.
func (m *Manifest) Doubtful() bool { return m.Release != nil && m.Release.Failed }

// APIVersion returns the version in which the manifest is written.
func (m *Manifest) APIVersion() string { return m.Root.Get("apiVersion").Text() }

// Find returns the declared value at a path. The manifest may be nil.
func (m *Manifest) Find(path diff.Path) *tree.Node {
	if m == nil {
		return nil
	}
	return path.Find(m.Root)
}

// A Declaration is one object's manifest in one Helm release.
type Declaration struct {
	*Rollout
	JSON string
}

// A Rollout is one revision of a Helm release, and how it went.
type Rollout struct {
	*decode.Release
	// Helm stores a release before it writes the objects, and again after. End is zero if unknown.
	Start, End Moment
	Succeeded  bool
	Failed     bool
	User       string
	Witness    decode.Witness
	Revision   int64 // of the witness
}

// declaring follows the manifests along one timeline.
type declaring struct {
	*Timeline
	context  *Context
	releases []Declaration // not yet begun
	pending  *Declaration  // begun, but not yet seen to write the object
	state    *Change
	writes   []*Change // accepted since state, with no known result
	accepted int64     // logged writes of any sort
	delivery *Change   // the one of them that applied the manifest
}

// declare attaches manifests to the changes, and adds one for each Helm release that wrote nothing.
func (t *Timeline) declare(context *Context) {
	d := declaring{Timeline: t, context: context, releases: context.Releases}
	changes := t.Changes
	if len(d.releases) > 0 {
		t.Changes = nil
	}
	for _, c := range changes {
		d.advance(c)
		d.attach(c)
		if len(context.Releases) > 0 {
			t.Changes = append(t.Changes, c)
		}
	}
	if !t.Deleted {
		d.advance(nil)
	}
}

// advance passes the releases that began or ended before a change, or all if it is nil.
func (d *declaring) advance(c *Change) {
	for len(d.releases) > 0 && (c == nil || !d.releases[0].Start.After(c.Moment())) {
		d.settle()
		d.pending, d.releases = &d.releases[0], d.releases[1:]
	}
	if d.pending != nil && (c == nil || c.Moment().After(d.pending.End)) {
		d.settle()
	}
}

// settle puts in force a release that was not seen to write the object.
func (d *declaring) settle() {
	if d.pending == nil {
		return
	}
	release := d.pending
	switch d.adopt(); {
	case !release.Succeeded && d.state != nil && len(d.writes) == 0:
		d.Manifest = d.Manifest.Previous // it never reached the object
	case !release.Succeeded && !release.Failed:
		d.Manifest = nil // it is under way, or uninstalled
	case release.Succeeded && d.state != nil && d.leftAsItWas(release):
		implied := &Change{Type: d.state.Type, Prior: d.state, Manifest: d.Manifest, Delivery: d.delivery, Rewritten: d.rewritten(), Implied: true, context: d.context}
		implied.Ref, implied.Kind, implied.UID, implied.Outcome = d.Ref, d.Kind, d.UID, decode.Unchanged
		implied.Object, implied.Replayed, implied.Revision, implied.Witness = d.state.Object, d.state.Replayed, d.state.Revision, d.state.Witness
		d.Changes = append(d.Changes, implied)
	}
}

// leftAsItWas reports whether the evidence would show a write that a release made, and shows none that changed anything.
func (d *declaring) leftAsItWas(r *Declaration) bool {
	if r.Start.Revision != 0 && d.state.until >= r.Start.Revision { // the snapshot would hold it
		return !slices.ContainsFunc(d.writes, func(w *Change) bool { return w.Revision != 0 || w.contested })
	}
	return d.state.Logged() && r.User != "" && len(d.writes) == 0
}

func (d *declaring) adopt() {
	d.delivery = only(d.writes, func(w *Change) bool { return w.Received.After(d.pending.Start.Time) && w.byHelm(d.pending) })
	d.Manifest, d.pending = &Manifest{Root: d.context.Reader.Later(d.pending.JSON), Release: d.pending, Previous: d.Manifest}, nil
}

func (d *declaring) attach(c *Change) {
	if (c.Creates() || d.state == nil && c.Object != nil && !claimedByHelm(c.Object)) && d.Manifest != nil && d.Manifest.Release != nil {
		d.Manifest = nil // it declared an earlier object of this name
	}
	switch wrote := c.Outcome == decode.Stored || c.Outcome == decode.Unchanged; {
	case !wrote:
	case c.Unapplied():
		d.Manifest = &Manifest{Root: c.Object}
	case d.pending != nil && c.Object != nil && c.Gap && c.Request == nil:
		d.writes = append(d.writes, c)
		d.settle()
	case d.pending != nil && (c.Object != nil || c.Request != nil) && c.byHelm(d.pending):
		d.adopt()
		c.Applies = true
	case c.Subresource == "" || d.state == nil || c.Gap:
		d.attachAnnotation(c)
	}
	if c.Accepted() {
		d.accepted++
	}
	switch c.Manifest = d.Manifest; {
	case c.Object != nil && (c.Outcome != decode.Unchanged || d.state == nil):
		c.Rewritten = d.rewritten()
		c.Delivery, d.state, d.writes, d.delivery = d.delivery, c, nil, nil
	case c.Object == nil && c.Accepted() && c.Subresource == "" && c.Outcome != decode.Unchanged:
		if d.writes = append(d.writes, c); c.Applies {
			d.delivery = c
		}
	}
}

func (d *declaring) rewritten() bool {
	return d.delivery != nil && slices.ContainsFunc(d.writes, func(w *Change) bool { return w.Received.After(d.delivery.Received) })
}

// attachAnnotation follows kubectl's last-applied annotation.
func (d *declaring) attachAnnotation(c *Change) {
	annotation := decode.LastApplied(c.Object)
	sent := c.Verb == "patch" && decode.LastApplied(c.Request).Kind() == tree.String
	if c.Object == nil && !sent {
		return
	}
	if c.Object == nil {
		annotation = decode.LastApplied(c.Request)
	}
	helm := d.Manifest != nil && d.Manifest.Release != nil
	if annotation == nil {
		if !helm {
			d.Manifest = nil
		}
		return
	}
	changed := d.state == nil || !tree.Equal(annotation, decode.LastApplied(d.state.Object))
	if changed && (!helm || !c.Gap || sent) {
		root := decode.Manifest(annotation, d.Kind, d.Name, d.context.Reader)
		if root == nil {
			return
		}
		d.Manifest, helm = &Manifest{Root: root, Previous: d.Manifest}, false
		if d.delivery == nil {
			d.delivery = d.kubectlDelivery(c)
		}
	}
	if d.Manifest != nil && !helm && c.Subresource == "" {
		c.Applies = sent || changed && !c.Gap || c.reapplies()
	}
}

// reapplies reports whether the write is kubectl applying a manifest that has not changed.
func (c *Change) reapplies() bool {
	if c.Logged() {
		return c.FieldManager() == kubectlApply
	}
	return c.Before() != nil && c.changesSpec() && c.Manager() == kubectlApply
}

func (c *Change) changesSpec() bool {
	return !tree.Equal(c.Before().With(nil, "metadata").With(nil, "status"), c.Object.With(nil, "metadata").With(nil, "status"))
}

// byHelm reports whether a write during a rollout is the rollout's own.
func (c *Change) byHelm(r *Declaration) bool {
	if c.Subresource != "" || c.Deletes() {
		return false
	}
	named := strings.Contains(strings.ToLower(c.Manager()+c.UserAgent), "helm")
	if c.Logged() {
		return named || c.User == r.User && !strings.HasPrefix(c.UserAgent, "kubectl")
	}
	// managedFields names no writer for a patch that only removes.
	return named || c.Creates() || c.Manager() == "" && c.changesSpec()
}

func claimedByHelm(object *tree.Node) bool {
	return decode.ReleaseOf(object) != nil || object.At("metadata", "labels", "app.kubernetes.io/managed-by").Text() == "Helm"
}

// kubectlDelivery returns the one write that managedFields dates as the last to set the annotation.
func (d *declaring) kubectlDelivery(c *Change) *Change {
	if len(d.writes) == 0 {
		return nil
	}
	m := recorder(c.Object)
	_, latest := d.context.Clock.Bounds(c.Revision)
	if slices.ContainsFunc(d.writes, func(w *Change) bool {
		return w.FieldManager() == m.Name && !w.Received.Before(m.Time.Add(time.Second)) && (latest.IsZero() || w.Received.Before(latest))
	}) {
		return nil // an old server keeps the date when a later write changes only values
	}
	dated := slices.DeleteFunc(slices.Clone(d.writes), func(w *Change) bool {
		return w.FieldManager() != m.Name || w.Time.Before(m.Time) || !w.Received.Before(m.Time.Add(time.Second))
	})
	// The creation counts only if the log accounts for every write since, or a lost apply may have followed it.
	return only(dated, func(w *Change) bool { return !w.Creates() || len(dated) == 1 && d.accepted == c.Version })
}

// only returns the one logged write that fits, or nil.
func only(writes []*Change, fits func(*Change) bool) *Change {
	fitting := slices.DeleteFunc(slices.Clone(writes), func(w *Change) bool { return !w.Logged() || !fits(w) })
	if len(fitting) != 1 {
		return nil
	}
	return fitting[0]
}
