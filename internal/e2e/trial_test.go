//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// A trial is one story, played on one site of an object of its own.
type trial struct {
	site
	t      *testing.T
	random *rand.Rand
	name   string

	author, editor string
	start          []object // distinct entries
	victim         int      // an index into start
	rest           []object // start without the victim
	twin           object   // has the victim's key, and may be equal to it
	twinned        []object // start with the twin somewhere
	added          []object // one new entry
	grown          []object // start and added
	keyless        object

	steps   []step // those still to take
	stopped bool   // a step was refused that the story needed
	facts   []fact
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func newTrial(t *testing.T, random *rand.Rand, n int, s story, at site) *trial {
	x := &trial{site: at, t: t, random: random, name: fmt.Sprintf("%s-%d", s.name, n)}
	who, numbers, sample := random.Perm(len(people)), random.Perm(9), at.list.sample
	x.author, x.editor = people[who[0]], people[who[1]]
	for _, number := range numbers[:2+random.IntN(3)] {
		x.start = append(x.start, sample.entry(number+1))
	}
	x.victim = random.IntN(len(x.start))
	x.rest = without(x.start, x.victim)
	variant := pick(random, slices.Concat(sample.variants, []string{"{}"})...)
	x.twin = overlay(x.start[x.victim], numbered(variant, numbers[x.victim]+1))
	x.twinned = slices.Insert(slices.Clone(x.start), random.IntN(len(x.start)+1), x.twin)
	x.added = []object{sample.entry(numbers[8] + 1)}
	x.grown = with(x.start, x.added...)
	x.keyless = sample.entry(numbers[7] + 1)
	maps.DeleteFunc(x.keyless, func(field string, _ any) bool { return slices.Contains(at.list.keys, field) })

	for i, step := range s.steps(x) {
		x.steps = append(x.steps, step)
		if step.method != http.MethodDelete && random.IntN(4) == 0 {
			x.steps = append(x.steps, bystander(i))
		}
	}
	return x
}

func (x *trial) url() string { return x.kind.collection() + "/" + x.name }

func (x *trial) manifest(list []object) object {
	return overlay(x.kind.manifest(x.name), x.fragment(list))
}

// get returns the stored object, or nil if there is none.
func (x *trial) get(client lab.Client) object {
	if response := client.TryRequest(http.MethodGet, x.url(), lab.JSON, ""); response.OK() {
		return parse("%s", response.Body)
	}
	return nil
}

func (x *trial) note(rule, path string, keys []string, by culprit, views []lab.View) {
	x.facts = append(x.facts, fact{
		Rule: rule, Kind: x.kind.name(), Namespace: x.kind.namespace, Name: x.name, Path: path, Keys: keys, culprit: by, Must: views,
	})
}

func (x *trial) finishStep(client lab.Client, o outcome) {
	s := x.steps[0]
	x.steps = x.steps[1:]
	// A refused pair did no harm yet, but it is a fault even where a second key would make it valid.
	if keys := x.repeated(s.sends, !o.accepted); len(keys) > 0 {
		x.note(duplicateKey, x.path(), keys, culprit{}, nil)
	}
	x.stopped = !o.accepted
	if s.oracle != nil {
		o.stored = x.read(x.get(client))
		s.oracle(o)
	}
	if !o.accepted {
		x.steps = nil
	}
}

// means marks a step that does just what its author wants. If the server disagrees, the story is wrong.
func (x *trial) means(s step, want []object) step {
	s.oracle = func(o outcome) {
		if o.accepted && (len(o.stored) != len(want) || len(x.lost(want, o.stored)) > 0) {
			x.t.Errorf("%s %s is not the deliberate edit that it claims to be: want %v, stored %v", x.name, x.path(), want, o.stored)
		}
	}
	return s
}

// risks marks a step whose author wants these entries, and may not get them. The views can show it if so.
func (x *trial) risks(s step, want []object, views []lab.View) step {
	s.oracle = func(o outcome) {
		if !o.accepted {
			return
		}
		if keys := x.lost(want, o.stored); len(keys) > 0 {
			x.note(entryErased, x.path(), slices.DeleteFunc(keys, func(key string) bool { return key == "" }), o.culprit, views)
		}
	}
	return s
}

// lacksKey marks a step that sends an entry with no key. If that is stored, it is found with the other latent faults.
func (x *trial) lacksKey(s step) step {
	s.oracle = func(o outcome) {
		if !o.accepted {
			x.stopped = false
			x.note(missingKey, x.path(), nil, o.culprit, withBodies)
		}
	}
	return s
}

// misspells applies a manifest in which the victim has a field that the schema has not.
func (x *trial) misspells(user string) step {
	const field = "timeOut"
	list := slices.Clone(x.start)
	list[x.victim] = overlay(list[x.victim], object{field: "30s"})
	s := x.apply(user, list)
	s.oracle = func(o outcome) {
		if o.accepted && o.stored[x.victim][field] == nil {
			x.note(fieldDropped, fmt.Sprintf("%s[%s].%s", x.path(), x.list.key(list[x.victim]), field), nil, o.culprit, everywhere)
		}
	}
	return s
}

// lost returns the keys under which fewer entries are stored than distinct ones were wanted.
// All entries of a list with no key have the key "".
func (x *trial) lost(want, stored []object) []string {
	missing := map[string]int{}
	for i, entry := range want {
		if !slices.ContainsFunc(want[:i], func(earlier object) bool { return equal(earlier, entry) }) {
			missing[x.list.key(entry)]++
		}
	}
	for _, entry := range stored {
		missing[x.list.key(entry)]--
	}
	maps.DeleteFunc(missing, func(_ string, n int) bool { return n <= 0 })
	return slices.Sorted(maps.Keys(missing))
}

// repeated returns the keys that several entries share. Entries that a second key tells apart count only if evenPairs.
func (x *trial) repeated(list []object, evenPairs bool) []string {
	var keys []string
	for i, entry := range list {
		key := x.list.key(entry)
		if key != "" && slices.ContainsFunc(list[:i], func(earlier object) bool {
			apart := slices.ContainsFunc(secondKeys, func(field string) bool { return earlier[field] != entry[field] })
			return x.list.key(earlier) == key && (evenPairs || !apart)
		}) {
			keys = append(keys, key)
		}
	}
	return keys
}

// conclude notes what the final object shows, given the older templates that its controller has kept.
func (x *trial) conclude(final object, templates []object) {
	stored := x.read(final)
	declared := x.read(parse("%s", text(final, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")))
	for i, f := range x.facts {
		proven := slices.ContainsFunc(templates, func(old object) bool { return subset(f.Keys, x.repeated(x.read(old), true)) })
		if f.Rule == entryErased && len(f.Keys) > 0 && proven && subset(f.Keys, x.lost(declared, stored)) {
			x.facts[i].Must = everywhere
		}
	}
	if keys := x.repeated(stored, false); len(keys) > 0 {
		x.note(duplicateKey, x.path(), keys, culprit{}, everywhere)
	} else if keys := x.repeated(declared, false); len(keys) > 0 && len(x.lost(declared, stored)) == 0 {
		x.note(duplicateKey, x.path(), keys, culprit{}, everywhere) // equal twins, stored once
	}
	if x.keyed() && slices.ContainsFunc(stored, func(entry object) bool { return x.list.key(entry) == "" }) {
		x.note(missingKey, x.path(), nil, culprit{}, everywhere)
	}
}
