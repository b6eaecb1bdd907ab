//go:build e2e

package e2e

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the differential test")
	cases = flag.Int("cases", 1000, "how many cases the differential test starts; the server refuses some")
)

// TestDifferential plays random stories on the lists of many kinds, and requires
// lacuna to report just what the server turns out to have lost.
func TestDifferential(t *testing.T) {
	c := lab.Start(t, lab.Options{Controllers: lab.WorkloadControllers})
	admin := c.As(t, lab.Admin)
	define(admin, "", "testdata/differential-crds.yaml")

	trials := plan(t, rand.New(rand.NewPCG(*seed, 0)))
	for active := slices.Clone(trials); len(active) > 0; {
		playRound(t, c, active)
		settle(t, admin)
		active = slices.DeleteFunc(active, func(x *trial) bool { return len(x.steps) == 0 })
	}

	var facts []fact
	var played, faulty int
	templates := oldTemplates(admin)
	for _, x := range trials {
		x.conclude(x.get(admin), templates[x.name])
		facts = append(facts, x.facts...)
		if x.stopped {
			continue
		}
		played++
		if slices.ContainsFunc(x.facts, func(f fact) bool { return len(f.Must) > 0 }) {
			faulty++
		}
	}
	t.Logf("seed %d: %d of %d cases played to the end, %d of them with a loss or a latent fault", *seed, played, len(trials), faulty)
	if played < len(trials)*2/3 || faulty < played/4 || faulty > played*3/4 {
		t.Error("too few cases were played, or too few of one sort, for the test to mean much")
	}
	verify(t, c, facts...)
}

// plan takes the stories in turn, and gives each a random kind and a random site of that kind.
func plan(t *testing.T, random *rand.Rand) []*trial {
	t.Helper()
	var all [][]site
	for _, k := range kinds {
		all = append(all, sites(t, k))
	}
	var trials []*trial
	stories := slices.Concat(accidents, deliberateEdits)
	for len(trials) < *cases {
		s := stories[len(trials)%len(stories)]
		if at := pick(random, pick(random, all...)...); s.suits(at) {
			trials = append(trials, newTrial(t, random, len(trials), s, at))
		}
	}
	return trials
}

// oldTemplates returns the copies of each workload that ReplicaSets and ControllerRevisions hold, by the workload's name.
func oldTemplates(client lab.Client) map[string][]object {
	copies := map[string][]object{}
	for _, item := range list(client, "replicasets", "controllerrevisions") {
		owner := text(item, "metadata", "ownerReferences", "name")
		if data, ok := item["data"].(object); ok {
			item = data
		}
		copies[owner] = append(copies[owner], item)
	}
	return copies
}
