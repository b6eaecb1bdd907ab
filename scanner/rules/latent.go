package rules

import (
	"slices"

	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// An episode is the latest stretch of time for which one list had one fault.
type episode struct {
	diff.Fault                    // as it last was
	first, last  *timeline.Change // that show it
	healed       *timeline.Change
	manifestOnly bool
}

// episodesOf returns the case's episodes, of the faults with keys or of those without.
func (c *Case) episodesOf(keyless bool) []*episode {
	if c.episodes == nil {
		c.episodes = c.followFaults()
	}
	return slices.DeleteFunc(slices.Clone(c.episodes), func(e *episode) bool { return e.Keyless != keyless })
}

// followFaults follows the faults of a case through its versions and manifests.
func (c *Case) followFaults() []*episode {
	type place struct {
		path, key string
		keyless   bool
	}
	all := []*episode{}
	known := map[place]*episode{}
	var open []*episode
	var previous *timeline.Change
	for _, change := range c.Changes {
		if change.Object == nil || previous != nil && sameState(previous, change) {
			continue
		}
		previous = change
		faults := diff.Faults(change.Object, change.LatestType())
		stored := len(faults)
		if change.Manifest != nil {
			faults = append(faults, manifestFaults(change)...)
		}
		var still []*episode
		for i, fault := range faults {
			at := place{fault.Path.String(), fault.Label(), fault.Keyless}
			e := known[at]
			if e != nil && e.last == change {
				continue
			}
			if e == nil {
				e = new(episode)
				known[at], all = e, append(all, e)
			}
			if e.first == nil || e.healed != nil {
				e.first, e.healed = change, nil
			}
			e.Fault, e.last, e.manifestOnly = fault, change, i >= stored
			still = append(still, e)
		}
		for _, e := range open {
			if e.last != change {
				e.healed = change
			}
		}
		open = still
	}
	return all
}

// latentHit starts the hit for an episode. A fault is a warning while it lasts.
func (c *Case) latentHit(e *episode) Hit {
	h := Hit{
		Severity: finding.Info, Path: e.Path, List: e.List, Entries: slices.Clone(e.Entries),
		ManifestOnly: e.manifestOnly, At: e.first, Healed: e.healed,
	}
	switch {
	case e.healed != nil:
		h.Status = finding.Healed
	case c.Deleted:
		h.Status = finding.Deleted
	default:
		h.Status, h.Severity = finding.Open, finding.Warning
	}
	if !e.first.Gap && !e.first.Implied {
		h.Write = e.first
	}
	return h
}
