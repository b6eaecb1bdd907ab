//go:build e2e

package e2e

import (
	"slices"
	"strconv"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// A story is a way to edit a list. Its steps say what their authors meant, and
// only the server decides what is lost: most stories are harmless on some sites.
type story struct {
	name  string
	suits func(site) bool
	steps func(x *trial) []step
}

func anyList(site) bool         { return true }
func keyedList(s site) bool     { return s.keyed() }
func atomicList(s site) bool    { return !s.keyed() }
func customList(s site) bool    { return s.keyed() && s.kind.custom() }
func strategicList(s site) bool { return s.keyed() && !s.kind.custom() }

var accidents = []story{
	{"dedupe", strategicList, func(x *trial) []step {
		return []step{x.apply(x.author, x.twinned), x.risks(x.apply(x.editor, x.start), x.start, withHistory)}
	}},
	{"dedupe-healed", strategicList, func(x *trial) []step {
		return []step{x.apply(x.author, x.twinned), x.risks(x.apply(x.editor, x.start), x.start, withHistory), x.apply(x.author, x.start)}
	}},
	{"dedupe-declared", strategicList, func(x *trial) []step {
		repeated := with(x.start, x.start[x.victim])
		return []step{x.apply(x.author, x.start), x.apply(x.author, repeated), x.risks(x.apply(x.editor, x.start), x.start, withHistory)}
	}},
	{"dedupe-edit", strategicList, func(x *trial) []step {
		var order []object
		for _, entry := range x.start {
			order = append(order, x.list.onlyKey(entry))
		}
		edit := x.strategicPatch(x.editor) // as kubectl edit words it
		edit.body = x.strategic(object{"$setElementOrder/" + x.list.field: order, x.list.field: []object{x.deletion()}})
		return []step{x.create(x.author, x.twinned), x.risks(edit, x.start, withBodies)}
	}},
	{"twin-applied", strategicList, func(x *trial) []step {
		return []step{x.apply(x.author, x.start), x.risks(x.apply(x.editor, x.twinned), x.twinned, everywhere)}
	}},
	{"twins-patched", strategicList, func(x *trial) []step {
		// The request alone could be a merge patch, which stores both.
		patch := x.strategicPatch(x.editor, x.start[x.victim], x.twin)
		patch.sends = x.twinned
		return []step{x.create(x.author, x.rest), x.risks(patch, x.twinned, fullLogOnly)}
	}},
	{"twins-left", strategicList, func(x *trial) []step {
		return []step{pick(x.random, x.create(x.author, x.twinned), x.apply(x.author, x.twinned))}
	}},
	{"merge-to-add", keyedList, func(x *trial) []step {
		views := fullLogOnly // the request alone could be a strategic patch
		if x.kind.custom() {
			views = withBodies
		}
		return []step{x.apply(x.author, x.start), x.risks(x.mergePatch(x.editor, x.added), x.grown, views)}
	}},
	{"add-over-list", anyList, func(x *trial) []step {
		return []step{x.apply(x.author, x.start), x.risks(x.jsonPatch(x.editor, "add", "", x.added), x.grown, withBodies)}
	}},
	{"blind-update", strategicList, func(x *trial) []step {
		update := x.update(x.author, func(object) object { return x.manifest(x.start) })
		return []step{x.create(x.author, x.start), x.addition(), x.risks(update, x.grown, withAuthors)}
	}},
	{"replace-old-file", keyedList, func(x *trial) []step {
		update := x.update(x.author, func(stored object) object {
			return overlay(x.manifest(x.start), parse("metadata: {resourceVersion: %q}", text(stored, "metadata", "resourceVersion")))
		})
		return []step{x.create(x.author, x.start), x.addition(), x.risks(update, x.grown, withBodies)}
	}},
	{"apply-over-other", keyedList, func(x *trial) []step {
		return []step{x.apply(x.author, x.rest), x.addition(), x.risks(x.apply(x.author, x.start), x.grown, withHistory)}
	}},
	{"apply-over-custom", customList, func(x *trial) []step {
		return []step{x.apply(x.author, x.start), x.addition(), x.risks(x.apply(x.author, x.rest), with(x.rest, x.added...), withHistory)}
	}},
	{"forced-takeover", atomicList, func(x *trial) []step {
		return []step{x.serverApply(x.author, "platform", x.start), x.risks(x.serverApply(x.editor, "addon", x.added), x.grown, withHistory)}
	}},
	{"keyless-patched", keyedList, func(x *trial) []step {
		patch := x.strategicPatch(x.editor, x.keyless)
		if x.kind.custom() {
			patch = x.mergePatch(x.editor, with(x.start, x.keyless))
		}
		return []step{x.create(x.author, x.start), x.lacksKey(patch)}
	}},
	{"keyless-created", keyedList, func(x *trial) []step {
		return []step{x.lacksKey(x.create(x.author, with(x.start, x.keyless)))}
	}},
	{"misspelt", keyedList, func(x *trial) []step {
		return []step{x.apply(x.author, x.start), x.misspells(x.editor)}
	}},
}

var deliberateEdits = []story{
	{"apply-removes", anyList, func(x *trial) []step {
		return []step{x.apply(x.author, x.start), x.means(x.apply(x.editor, x.rest), x.rest)}
	}},
	{"apply-swaps", anyList, func(x *trial) []step {
		return []step{x.apply(x.author, x.start), x.means(x.apply(x.editor, x.added), x.added)}
	}},
	{"apply-empties", anyList, func(x *trial) []step {
		return []step{x.apply(x.author, x.start), x.means(x.apply(x.editor, []object{}), nil)}
	}},
	{"apply-reorders", anyList, func(x *trial) []step {
		reversed := slices.Clone(x.grown)
		slices.Reverse(reversed)
		return []step{x.apply(x.author, x.start), x.means(x.apply(x.editor, reversed), reversed)}
	}},
	{"apply-removes-twins", strategicList, func(x *trial) []step {
		return []step{x.apply(x.author, x.twinned), x.means(x.apply(x.editor, x.rest), x.rest)}
	}},
	{"strategic-adds", strategicList, func(x *trial) []step {
		return []step{x.begin(), x.means(x.strategicPatch(x.editor, x.added...), x.grown)}
	}},
	{"strategic-deletes", strategicList, func(x *trial) []step {
		return []step{x.begin(), x.means(x.strategicPatch(x.editor, x.deletion()), x.rest)}
	}},
	{"strategic-replaces", strategicList, func(x *trial) []step {
		return []step{x.begin(), x.means(x.strategicPatch(x.editor, with(x.added, object{"$patch": "replace"})...), x.added)}
	}},
	{"json-removes", anyList, func(x *trial) []step {
		return []step{x.begin(), x.means(x.jsonPatch(x.editor, "remove", "/"+strconv.Itoa(x.victim), nil), x.rest)}
	}},
	{"json-replaces", anyList, func(x *trial) []step {
		return []step{x.begin(), x.means(x.jsonPatch(x.editor, "replace", "", x.added), x.added)}
	}},
	{"json-dedupes", strategicList, func(x *trial) []step {
		twinned := with(x.start, x.twin)
		return []step{x.create(x.author, twinned), x.means(x.jsonPatch(x.editor, "remove", "/"+strconv.Itoa(len(x.start)), nil), x.start)}
	}},
	{"merge-removes", anyList, func(x *trial) []step {
		return []step{x.begin(), x.means(x.mergePatch(x.editor, x.rest), x.rest)}
	}},
	{"merge-resends", anyList, func(x *trial) []step {
		return []step{x.apply(x.author, x.start), x.addition(), x.means(x.mergePatch(x.author, x.start), x.start)}
	}},
	{"server-removes", anyList, func(x *trial) []step {
		return []step{x.serverApply(x.author, "platform", x.start), x.means(x.serverApply(x.editor, "platform", x.rest), x.rest)}
	}},
	{"server-shares", keyedList, func(x *trial) []step {
		return []step{x.serverApply(x.author, "platform", x.start), x.means(x.serverApply(x.editor, "addon", x.added), x.grown)}
	}},
	{"server-hands-over", anyList, func(x *trial) []step {
		return []step{x.serverApply(x.author, "platform", x.start), x.means(x.serverApply(x.editor, "addon", x.grown), x.grown)}
	}},
	{"server-succeeds-client", anyList, func(x *trial) []step {
		return []step{x.apply(x.author, x.start), x.serverApply(x.author, "kubectl", x.start), x.means(x.serverApply(x.author, "kubectl", x.rest), x.rest)}
	}},
	{"read-then-update", anyList, func(x *trial) []step {
		update := x.update(x.author, func(stored object) object { return overlay(stored, x.fragment(x.start)) })
		return []step{x.create(x.author, x.start), x.addition(), x.means(update, x.start)}
	}},
	{"dry-run", anyList, func(x *trial) []step {
		rehearsal := x.mergePatch(x.editor, x.added)
		rehearsal.query = "?dryRun=All"
		return []step{x.apply(x.author, x.start), x.means(rehearsal, x.start)}
	}},
	{"recreate", anyList, func(x *trial) []step {
		return []step{x.begin(), x.remove(x.editor), x.means(x.apply(x.editor, x.rest), x.rest)}
	}},
}

// begin makes the object, with or without a manifest on record.
func (x *trial) begin() step {
	return pick(x.random, x.create(x.author, x.start), x.apply(x.author, x.start))
}

// addition is the editor's own entry, added correctly.
func (x *trial) addition() step { return x.jsonPatch(x.editor, "add", "/-", x.added[0]) }

// deletion is the directive that deletes the victim in a strategic patch.
func (x *trial) deletion() object {
	return overlay(x.list.onlyKey(x.start[x.victim]), object{"$patch": "delete"})
}

var people = []string{lab.Alice, lab.Bob, lab.Deployer}
