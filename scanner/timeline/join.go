package timeline

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// maxSuspects bounds the writes that are tried for one revision. With more, nobody is named.
const maxSuspects = 256

// An unsigned is a stored revision whose author is sought.
type unsigned struct {
	*Change
	previous         *Change // the revision just before; nil for a creation
	earliest, latest time.Time
	status, other    bool // what changed: the status, and anything but status and metadata
	metadata         bool
	rollout          *Declaration // the Helm release that was under way, if no other revision can be its work
	suspects         []int        // positions among the writes
}

// join finds the author of each stored revision among the logged writes that
// do not say which revision they made, and returns the writes that are left.
//
// A write may change nothing, so there can be more writes than revisions. Each
// revision gets the writes that fit it by time, verb, base resourceVersion and
// field manager. It takes one only if every way to pair them in order agrees.
func join(revisions, writes []*Change, context *Context) []*Change {
	clock := context.Clock
	accepted := slices.DeleteFunc(slices.Clone(writes), func(w *Change) bool { return !w.Accepted() && !w.unanswered() })
	if len(accepted) == 0 || clock == nil {
		return writes
	}
	// Controllers write the status at the same moment as others write the rest, so each has its own order.
	var statuses, others []*unsigned
	for _, r := range unsignedRevisions(revisions, context) {
		r.findSuspects(accepted, clock)
		if len(r.suspects) > 0 && !slices.ContainsFunc(r.suspects, func(i int) bool { return accepted[i].Subresource != "status" }) {
			statuses = append(statuses, r)
		} else {
			others = append(others, r)
		}
	}
	taken := map[*Change]bool{}
	for _, run := range [][]*unsigned{others, statuses} {
		for i, author := range certainAuthors(run) {
			if author >= 0 && !taken[accepted[author]] {
				taken[accepted[author]] = true
				run[i].absorb(accepted[author])
				continue
			}
			for _, suspect := range run[i].suspects {
				accepted[suspect].contested = true
			}
		}
	}
	writes = slices.DeleteFunc(slices.Clone(writes), func(w *Change) bool { return taken[w] })
	for _, w := range writes {
		if w.contested {
			w.Outcome, w.Object = decode.Unknown, nil
		}
	}
	return writes
}

// unsignedRevisions returns the revisions that lack an author and are known to be the work of one write.
func unsignedRevisions(revisions []*Change, context *Context) (found []*unsigned) {
	var previous *Change
	var floor time.Time
	var rollout *Declaration
	var rolledOut *unsigned
	releases := context.Releases
	for _, c := range revisions {
		if c.Witness.Form != record.Revision {
			continue
		}
		r := &unsigned{Change: c}
		if previous != nil && consecutive(previous, c) {
			r.previous, c.Prior = previous, previous
		}
		if previous = c; c.Logged() || r.previous == nil && !c.Creates() && c.Outcome != decode.Deleted {
			continue
		}
		for ; len(releases) > 0 && releases[0].Start.Revision < c.Revision; releases = releases[1:] {
			if release := &releases[0]; release.Start.Revision != 0 && release.User != "" { // so its time is the log's
				floor, rollout, rolledOut = later(floor, release.Start.Time.Add(-skew)), release, nil
			}
		}
		r.earliest, r.latest = context.Clock.Bounds(c.Revision)
		if booked := c.When(); !booked.IsZero() {
			floor = later(floor, booked.Add(-skew))
		}
		floor = later(floor, r.earliest)
		r.earliest = floor
		if r.compare(); r.other && rollout != nil && c.Revision < rollout.End.Revision {
			if rolledOut == nil {
				r.rollout, rolledOut = rollout, r
			} else {
				rolledOut.rollout = nil
			}
		}
		found = append(found, r)
	}
	return found
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (r *unsigned) compare() {
	if r.previous == nil || r.Object == nil || r.previous.Object == nil {
		return
	}
	for _, pair := range [][2]*tree.Node{{r.Object, r.previous.Object}, {r.previous.Object, r.Object}} {
		for i, members := 0, pair[0].Members(); i < len(members); i++ {
			switch m := &members[i]; {
			case tree.Same(m, pair[1].Get(m.Name)), m.Name == "apiVersion":
			case m.Name == "status":
				r.status = true
			case m.Name == "metadata":
				r.metadata = !tree.Equal(m.With(nil, "managedFields"), pair[1].Get(m.Name).With(nil, "managedFields"))
			default:
				r.other = r.other || !tree.Equal(m, pair[1].Get(m.Name))
			}
		}
	}
}

func (r *unsigned) findSuspects(writes []*Change, clock *Clock) {
	booked, latest := r.When(), r.latest
	if !booked.IsZero() && (latest.IsZero() || booked.Add(time.Second).Before(latest)) {
		latest = booked.Add(time.Second) // the write had begun when managedFields was stamped
	}
	// Unless the log covers the whole window, the one write in it may only be a bystander.
	pinned := !booked.IsZero() || clock.covers(r.earliest, latest)
	const longestRequest = time.Minute
	start := sort.Search(len(writes), func(i int) bool { return !writes[i].Received.Before(r.earliest.Add(-longestRequest)) })
	for i := start; i < len(writes) && (latest.IsZero() || !writes[i].Received.After(latest)); i++ {
		if w := writes[i]; !w.ended().Before(r.earliest) && (pinned || w.Base != 0) && r.fits(w) {
			if r.suspects = append(r.suspects, i); len(r.suspects) > maxSuspects {
				r.suspects = nil
				return
			}
		}
	}
	// managedFields names nobody for a write that only removes. A new manifest is still the work of its applier, if that is at hand.
	switch {
	case len(r.suspects) < 2:
	case r.rewritesManifest():
		r.prefer(func(i int) bool { return writes[i].FieldManager() == kubectlApply })
	case r.rollout != nil:
		r.prefer(func(i int) bool { return writes[i].User == r.rollout.User && writes[i].byHelm(r.rollout) })
	}
}

// prefer keeps the suspects that pass a test, if any does.
func (r *unsigned) prefer(likely func(int) bool) {
	if slices.ContainsFunc(r.suspects, likely) {
		r.suspects = slices.DeleteFunc(r.suspects, func(i int) bool { return !likely(i) })
	}
}

// unanswered reports whether a request was logged and its outcome was not, so that it may have been taken.
func (c *Change) unanswered() bool { return c.Logged() && c.Code == 0 && c.Outcome == decode.Unknown }

// ended returns when a write was over. One that is unanswered is given a second.
func (c *Change) ended() time.Time {
	if c.unanswered() {
		return c.Received.Add(time.Second)
	}
	return c.Time
}

func deleting(object *tree.Node) bool { return !object.At("metadata", "deletionTimestamp").Blank() }

// fits reports whether a write is of the kind that could have made the revision.
func (r *unsigned) fits(w *Change) bool {
	switch manifest := decode.LastApplied(w.Request); {
	case manifest.Kind() == tree.String && r.Object != nil && w.Subresource == "" && !w.Applied() && !tree.Equal(manifest, decode.LastApplied(r.Object)):
		return false
	case r.Creates() || w.Creates():
		return r.Creates() && w.Creates()
	case w.UID != "" && r.previous != nil && r.previous.UID != "" && w.UID != r.previous.UID:
		return false
	case w.Base != 0 && r.previous != nil && w.Base != r.previous.Revision:
		return false
	case r.Outcome == decode.Deleted: // removing the last finalizer deletes too
		return w.Deletes() || w.Subresource != "status" && r.previous != nil && deleting(r.previous.Object)
	case r.Object == nil || r.previous.Object == nil: // encrypted
		return !w.Deletes()
	case w.Deletes() || deleting(r.Object) != deleting(r.previous.Object):
		return w.Deletes() && deleting(r.Object) && r.metadata
	}
	if manager := r.Manager(); manager != "" && w.FieldManager() != "" && manager != w.FieldManager() {
		return false
	}
	switch w.Subresource {
	case "":
		return r.other || !r.status || r.Custom() // a CRD need not have a status subresource
	case "status":
		return !r.other
	case "scale":
		return r.other && (r.Custom() || !tree.Equal(r.Object.At("spec", "replicas"), r.previous.Object.At("spec", "replicas")))
	}
	return true
}

// certainAuthors pairs revisions with suspects in order, once as early and once
// as late as can be. Where the two agree, no other pairing exists. Elsewhere it gives -1.
func certainAuthors(run []*unsigned) []int {
	authors := make([]int, len(run))
	floor := -1
	for i, r := range run {
		authors[i] = -1
		if at := slices.IndexFunc(r.suspects, func(s int) bool { return s > floor }); at >= 0 {
			authors[i], floor = r.suspects[at], r.suspects[at]
		}
	}
	ceiling := math.MaxInt
	for i, r := range slices.Backward(run) {
		at := sort.SearchInts(r.suspects, ceiling) - 1
		if at >= 0 {
			ceiling = r.suspects[at]
		}
		if at < 0 || authors[i] != ceiling {
			authors[i] = -1
		}
	}
	// Requests that overlap can take effect in either order, but managedFields may leave only one that fits.
	claims := map[int]int{}
	for _, r := range run {
		if len(r.suspects) == 1 {
			claims[r.suspects[0]]++
		}
	}
	for i, r := range run {
		if len(r.suspects) == 1 && claims[r.suspects[0]] == 1 && r.Manager() != "" {
			authors[i] = r.suspects[0]
		}
	}
	return authors
}
