package rules

import (
	"fmt"
	"slices"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// EntryErased finds entries that left a list, or never reached it, although their author did not ask for that.
var EntryErased = &Rule{Name: "entry-erased", Wakes: Left | Unstored, check: erasedEntries}

func erasedEntries(c *Case) (hits []Hit) {
	for _, s := range c.shortfallsOf(diff.AbsentEntries, diff.FoldedTwins, diff.MixedTwins) {
		switch {
		case s.Kind != diff.AbsentEntries:
			hits = append(hits, c.collision(s)...)
		case !s.declared || s.lapsed:
			if len(s.Type.Keys) > 0 || webhookAt(s.at, s.Path) != "" {
				hits = append(hits, c.droppedEntries(s))
			}
		case diff.Matched(s.Type):
			hits = append(hits, c.declaredButAbsent(s)...)
		}
	}
	for _, change := range c.Changes {
		hits = append(hits, twinsInPatch(change)...)
		if change.Outcome != decode.Stored || change.Subresource != "" || change.Deletes() || change.Before() == nil || change.Object == nil {
			continue
		}
		losses := lossesOf(change)
		if len(losses) == 0 || byController(change) {
			continue
		}
		for _, loss := range losses {
			if widened(change, loss) {
				continue
			}
			for _, explain := range explanations {
				if h := explain(removal{loss, change, losses}); len(h.Entries) > 0 {
					h.Path, h.List, h.At, h.Write = loss.Path, loss.List, change, change
					h.damaged = lacking(loss.List, h.Entries, loss.Path.Find(change.Object))
					hits = append(hits, h)
					break
				}
			}
		}
	}
	return hits
}

// lossesOf returns what left the object since it was last seen. A JSON Patch has a way to edit an entry, so what it replaces is lost.
func lossesOf(c *timeline.Change) []diff.Loss {
	losses := diff.Losses(c.Prior.Object, c.Object, c.PriorType(), c.PatchType() != timeline.JSONPatch)
	return slices.DeleteFunc(losses, func(loss diff.Loss) bool { // nobody wrote a default, and setting the list is the way to replace it
		return loss.List.Default != "" && c.Prior.Manifest.Find(loss.Path) == nil &&
			diff.Covers(new(tree.Reader).JSON(loss.List.Default), loss.Path.Find(c.Prior.Object), loss.List)
	})
}

// widened reports whether a list at or above a loss still takes in all that it did.
func widened(c *timeline.Change, loss diff.Loss) bool {
	for i, step := range loss.Path.To(diff.Step{List: loss.List}) {
		if path := loss.Path[:i]; step.List != nil && diff.Widened(step.List, path.Find(c.Before()), path.Find(c.Object)) {
			return true
		}
	}
	return false
}

// A removal is the entries that one write took out of one list.
type removal struct {
	diff.Loss
	by  *timeline.Change
	all []diff.Loss // of the same write
}

// explanations are the known ways to remove entries by accident. Each returns a
// hit without entries if it does not fit, and a removal that none fits is deliberate.
var explanations = []func(removal) Hit{finalizerRace, blindUpdate, atomicTakeover, foreignEntry, addOverList, patchOverList, vanishedTwins}

// declaredButAbsent sorts the keyed entries that a manifest declares and the object lacks.
func (c *Case) declaredButAbsent(s shortfall) (hits []Hit) {
	var erased, dropped, unclear []*tree.Node
	var before map[string][]*tree.Node
	if s.at.Prior != nil && !s.at.Implied {
		before = diff.ByKey(s.Type, s.Path.Find(s.at.Prior.Object))
	}
	holder := c.lastHolder(s)
	for _, entry := range s.Entries {
		held := before[diff.Key(s.Type, entry)]
		switch {
		case (len(held) > 0 || !s.direct && !s.at.Implied) && holder(entry) != nil:
			erased = append(erased, entry)
		case booked(s.at, s.Path.To(diff.Step{List: s.Type, Entry: entry})), s.direct && len(held) > 0 && !s.at.Gap && s.at.Seen():
			dropped = append(dropped, entry)
		case !s.direct && len(s.Type.Keys) > 0 && (s.at.Prior == nil || len(held) > 0):
			unclear = append(unclear, entry)
		}
	}
	if s.Entries = erased; erased != nil {
		h := s.hit(DuplicateDelete)
		h.damaged, h.Message = lacking(s.Type, erased, nil), erasedTwins(s.Path, &h, "the "+s.source()+" still declares it")
		if !s.direct {
			h.Message = fmt.Sprintf("The %s declares %s, but the object lacks it and an older version has it twice, so removing one copy erased both; apply again to restore it.",
				s.source(), subject(s.Path, s.Type, erased))
		}
		if h.Fault = holder(erased[0]); s.at.Prior != nil {
			traceTwins(&h)
		}
		hits = append(hits, h)
	}
	if s.Entries = dropped; dropped != nil {
		hits = append(hits, c.droppedEntries(s))
	}
	if s.Entries = unclear; unclear != nil {
		h := s.hit("")
		h.Severity, h.Write, h.damaged = finding.Info, nil, lacking(s.Type, unclear, nil)
		h.Message = fmt.Sprintf("The %s declares %s, but the object lacks it; without history an erasure cannot be told from a removal by hand, so check that it is meant to be gone.",
			s.source(), subject(s.Path, s.Type, unclear))
		hits = append(hits, h)
	}
	return hits
}

func erasedTwins(path diff.Path, h *Hit, although string) string {
	return fmt.Sprintf("Removing one copy of the repeated %s erased every copy, although %s; restore it with lacuna repair.", subject(path, h.List, h.Entries), although)
}

// lastHolder returns a function that finds the version in which an entry was
// last seen, if it then had more copies than the manifest now declares. After
// compaction only old ReplicaSets, ControllerRevisions and Helm releases remain.
func (c *Case) lastHolder(s shortfall) func(*tree.Node) *timeline.Change {
	type version struct {
		change *timeline.Change
		byKey  map[string][]*tree.Node
	}
	var stored, declared []version // newest first
	if prior := s.at.Prior; prior != nil {
		stored = append(stored, version{prior, diff.ByKey(s.Type, s.Path.Find(prior.Object))})
	}
	if previous := s.at.Manifest.Previous; previous != nil && (s.direct && s.at.Prior != nil || previous.Release != nil) {
		declared = append(declared, version{s.at, diff.ByKey(s.Type, previous.Find(s.Path))})
	}
	if !s.direct {
		copies := c.olderTemplates(s.at, s.Path)
		for _, older := range slices.Backward(copies) {
			stored = slices.Insert(stored, 0, version{older.change, diff.ByKey(s.Type, older.value)})
		}
	}
	now := diff.ByKey(s.Type, s.Sent)
	return func(entry *tree.Node) *timeline.Change {
		key := diff.Key(s.Type, entry)
		for _, versions := range [][]version{stored, declared} {
			i := slices.IndexFunc(versions, func(v version) bool { return len(v.byKey[key]) > 0 })
			if i >= 0 && len(versions[i].byKey[key]) > len(now[key]) {
				return versions[i].change
			}
		}
		return nil
	}
}

// traceTwins finds the write that introduced the duplicate behind a loss.
func traceTwins(h *Hit) {
	repeats := repeating(h.List, h.Entries)
	holds := func(c *timeline.Change) bool {
		return repeats(h.Path.Find(c.Object)) || repeats(c.Manifest.Find(h.Path))
	}
	if h.At.Prior == nil || !holds(h.At.Prior) {
		return
	}
	var known bool
	if h.Fault, known = origin(h.At.Prior, holds); known {
		h.IntroducedBy = h.Fault.User
	}
}

func (c *Case) droppedEntries(s shortfall) Hit {
	h := s.hit("")
	via, phrase := c.dropper(s.at, s.Path)
	h.Severity, h.Via, h.damaged = finding.Warning, via, lacking(s.Type, s.Entries, nil)
	h.Message = fmt.Sprintf("The %s has %s, but %s; find out why before sending it again.", s.source(), subject(s.Path, s.Type, s.Entries), phrase)
	return h
}

// collision reports distinct entries under one key that a patch folded or mixed.
func (c *Case) collision(s shortfall) []Hit {
	h := s.hit(KeyCollision)
	what, twins := subject(s.Path, s.Type, s.Entries), diff.Twins(s.Type, s.Sent, s.Entries[0])
	h.damaged = func(node *tree.Node) bool {
		kept := diff.Twins(s.Type, node, twins[0])
		_, lost := diff.CompareTwins(s.Type, twins, kept)
		return len(lost) > 0
	}
	if s.direct && (s.at.Creates() || s.at.Verb == "update") && s.Kind == diff.MixedTwins {
		return nil // only a patch matches entries by key
	}
	if s.Kind == diff.MixedTwins {
		h.Severity = finding.Warning
		h.Message = fmt.Sprintf("The patch mixed the values of the entries that share %s, so what is stored is not what the %s says; set the list with lacuna repair.", what, s.source())
		if !s.direct {
			h.Severity, h.Write = finding.Info, nil
			h.Message = fmt.Sprintf("The entries that share %s differ from the %s, either because a patch mixed them or because of a later edit; compare them.", what, s.source())
		}
		return []Hit{h}
	}
	kept := diff.Twins(s.Type, s.Path.Find(s.at.Object), twins[0])
	created := s.at.Delivery != nil && s.at.Delivery.Creates() // which folds nothing
	if !s.direct && (created || c.wereStored(s, len(twins)) || !slices.ContainsFunc(twins, func(twin *tree.Node) bool { return resemblesAny(s, twin, kept) })) {
		return nil // someone has since removed or replaced them by hand
	}
	h.Message = fmt.Sprintf("The %s has %d different entries for %s and the patch folded them into %d; applying again will not help, so use lacuna repair.",
		s.source(), len(twins), what, len(kept))
	return []Hit{h}
}

// resemblesAny reports whether a twin survives among the stored entries, perhaps with parts of the others merged in.
func resemblesAny(s shortfall, twin *tree.Node, kept []*tree.Node) bool {
	return slices.ContainsFunc(kept, func(k *tree.Node) bool { return diff.Covers(twin, k, s.Type.Entry()) })
}

// wereStored reports whether an older version held all the twins that the manifest declares.
func (c *Case) wereStored(s shortfall, twins int) bool {
	values := []*tree.Node{}
	if s.at.Prior != nil {
		values = append(values, s.Path.Find(s.at.Prior.Object))
	}
	for _, older := range c.olderTemplates(s.at, s.Path) {
		values = append(values, older.value)
	}
	return slices.ContainsFunc(values, func(list *tree.Node) bool {
		kept := diff.Twins(s.Type, list, s.Entries[0])
		return len(kept) >= twins && resemblesAny(s, s.Entries[0], kept)
	})
}

// vanishedTwins notes twins that all left in a write whose body is unknown.
func vanishedTwins(r removal) (h Hit) {
	if r.by.Request != nil || r.by.Applies || r.by.Verb == "update" || len(r.List.Keys) == 0 {
		return h
	}
	before, after := diff.ByKey(r.List, r.Path.Find(r.by.Before())), diff.ByKey(r.List, r.Path.Find(r.by.Object))
	h = Hit{Cause: DuplicateDelete, Severity: finding.Info, Path: r.Path, List: r.List, At: r.by}
	for _, entry := range r.Entries {
		if twins := before[diff.Key(r.List, entry)]; len(twins) > 1 && after[diff.Key(r.List, entry)] == nil && entry == twins[len(twins)-1] {
			h.Entries = append(h.Entries, entry)
		}
	}
	if h.Entries != nil {
		h.Message = fmt.Sprintf("Every copy of the repeated %s left in one write; without its request an accident cannot be told from a deliberate removal, so check that it is meant to be gone.",
			subject(r.Path, r.List, h.Entries))
		traceTwins(&h)
	}
	return h
}
