package timeline

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/lacuna-k8s/lacuna/decode/schema"
)

// A jsonObject is the form that apimachinery's merge works on.
type jsonObject = map[string]any

// longList is the length from which apimachinery's merge is too slow: it searches a list once for each entry.
const longList = 100

// strategicMerge applies a strategic patch that a server accepted. It uses up both arguments.
func strategicMerge(object, patch jsonObject, t *schema.Type) (jsonObject, error) {
	if hasLongList(object) || hasLongList(patch) {
		if err := mergeListsByKey(object, patch, t); err != nil {
			return nil, err
		}
	}
	return strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(object, patch, patchMeta{t})
}

func hasLongList(value any) bool {
	if list, ok := value.([]any); ok {
		return len(list) >= longList || slices.ContainsFunc(list, hasLongList)
	}
	object, _ := value.(jsonObject)
	for _, member := range object {
		if hasLongList(member) {
			return true
		}
	}
	return false
}

// mergeListsByKey moves the keyed lists out of a patch and into the object, and leaves the rest to apimachinery.
func mergeListsByKey(object, patch jsonObject, t *schema.Type) error {
	if object == nil || patch == nil || patch["$patch"] != nil || slices.Contains(t.Strategies, "replace") {
		return nil
	}
	for _, field := range t.Fields {
		name, orderName := field.Name, "$setElementOrder/"+field.Name
		if !field.Type.Merges() || len(field.Type.Keys) == 0 {
			inner, _ := object[name].(jsonObject)
			innerPatch, _ := patch[name].(jsonObject)
			if err := mergeListsByKey(inner, innerPatch, field.Type); err != nil {
				return err
			}
			continue
		}
		if m, ok := newListMerge(field.Type, object[name], patch[name], patch[orderName]); ok {
			merged, err := m.result()
			if err != nil {
				return err
			}
			object[name] = merged
			delete(patch, name)
			delete(patch, orderName)
		}
	}
	return nil
}

// A listMerge is a patch to one keyed list. A test holds its result equal to apimachinery's.
type listMerge struct {
	list                *schema.Type
	stored, sent, order []jsonObject
	deleted             map[any]bool
}

// newListMerge declines a patch that does anything but add, change, delete and order entries by their keys.
func newListMerge(list *schema.Type, stored, sent, order any) (m listMerge, ok bool) {
	m, ok = listMerge{list: list, deleted: map[any]bool{}}, true
	entries := func(value any) (all []jsonObject) {
		items, _ := value.([]any)
		ok = ok && (value == nil || len(items) > 0)
		for _, item := range items {
			entry, _ := item.(jsonObject)
			if ok = ok && m.key(entry) != nil && (entry["$patch"] == nil || entry["$patch"] == "delete"); entry["$patch"] != nil {
				m.deleted[m.key(entry)] = true
			} else {
				all = append(all, entry)
			}
		}
		return all
	}
	m.stored, m.sent, m.order = entries(stored), entries(sent), entries(order)
	return m, ok && stored != nil && (sent != nil || order != nil)
}

func (m listMerge) key(entry jsonObject) any { return entry[m.list.Keys[0].Name] }

// places returns where each key first stands among some entries, from 1.
func (m listMerge) places(entries []jsonObject) map[any]int {
	places := make(map[any]int, len(entries))
	for i, entry := range slices.Backward(entries) {
		places[m.key(entry)] = i + 1
	}
	return places
}

func (m listMerge) result() (_ []any, err error) {
	before := len(m.stored)
	merged := slices.DeleteFunc(m.stored, func(entry jsonObject) bool { return m.deleted[m.key(entry)] })
	kept, places := len(merged), m.places(merged)
	for _, entry := range m.sent {
		if place := places[m.key(entry)]; place == 0 {
			merged = append(merged, entry)
			places[m.key(entry)] = len(merged)
		} else if merged[place-1], err = strategicMerge(merged[place-1], entry, m.list.Entry()); err != nil {
			return nil, err
		}
	}
	if m.order == nil {
		return m.arrange(merged, m.places(m.sent), m.places(merged[:kept])), nil
	}
	// apimachinery edits the stored list in place, so new entries take the room of deleted ones in its order.
	return m.arrange(merged, m.places(m.order), m.places(merged[:min(before, len(merged))])), nil
}

// arrange puts the entries that the patch names in the order wanted, and each other one before the first that it used to precede.
func (m listMerge) arrange(entries []jsonObject, wanted, was map[any]int) []any {
	sorted := func(named bool, places map[any]int) []jsonObject {
		some := slices.DeleteFunc(slices.Clone(entries), func(entry jsonObject) bool { return wanted[m.key(entry)] != 0 != named })
		slices.SortStableFunc(some, func(a, b jsonObject) int { return cmp.Compare(places[m.key(a)], places[m.key(b)]) })
		return some
	}
	arranged, others := make([]any, 0, len(entries)), sorted(false, was)
	for _, entry := range sorted(true, wanted) {
		for ; len(others) > 0 && was[m.key(others[0])] < was[m.key(entry)]; others = others[1:] {
			arranged = append(arranged, others[0])
		}
		arranged = append(arranged, entry)
	}
	for _, entry := range others {
		arranged = append(arranged, entry)
	}
	return arranged
}

// patchMeta lets apimachinery read merge keys from the schema.
type patchMeta struct{ *schema.Type }

func (m patchMeta) Name() string { return m.Type.Name }

func (m patchMeta) LookupPatchMetadataForStruct(name string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	var meta strategicpatch.PatchMeta
	t := m.Member(name)
	if t == nil {
		t = schema.Ignored
	}
	if meta.SetPatchStrategies(t.Strategies); t.Merges() && len(t.Keys) > 0 {
		meta.SetPatchMergeKey(t.Keys[0].Name)
	}
	return patchMeta{t}, meta, nil
}

func (m patchMeta) LookupPatchMetadataForSlice(name string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	list, meta, err := m.LookupPatchMetadataForStruct(name)
	return patchMeta{list.(patchMeta).Entry()}, meta, err
}
