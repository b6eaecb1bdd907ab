package scanner

import (
	"slices"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A loader turns index entries into timelines, on one goroutine. They live until it is reset.
type loader struct {
	*Scanner
	decoder decode.Decoder
	slab    []timeline.Change
	picked  index.Object
	blind   blindSpots
}

// newLoaders returns a loader for each worker.
func (s *Scanner) newLoaders() []*loader {
	loaders := make([]*loader, s.index.Workers)
	for i := range loaders {
		loaders[i] = s.newLoader()
	}
	return loaders
}

func (s *Scanner) newLoader() *loader {
	return &loader{Scanner: s, decoder: decode.Decoder{Keys: s.options.Keys}}
}

func (l *loader) reset() {
	l.decoder.Reset()
	l.slab = l.slab[:0]
}

// changes fetches and decodes records. One that fails was counted when it was indexed.
func (l *loader) changes(entries index.Object) []*timeline.Change {
	if len(entries) > cap(l.slab)-len(l.slab) {
		l.slab = make([]timeline.Change, 0, max(len(entries), min(2*cap(l.slab), 1024), 16))
	}
	changes := make([]*timeline.Change, len(entries))
	earlier := l.decoder.Err
	for i := range entries {
		l.slab = append(l.slab, timeline.Change{})
		changes[i] = &l.slab[len(l.slab)-1]
		record := l.index.Fetch(entries[i].Location)
		_ = l.decoder.Decode(&record, &changes[i].Change)
	}
	l.decoder.Err = earlier
	return changes
}

// longHistory is the number of records past which an object's versions share their equal parts, and skip the screen.
const longHistory = 256

// timelines returns the whole history of a name.
func (l *loader) timelines(object index.Object) []*timeline.Timeline {
	if len(object) > longHistory {
		l.decoder.Share()
	}
	changes := l.changes(object)
	context := l.context(object)
	context.Releases, context.Vanished = l.releases[object[0].Key], l.vanished(object)
	if l.joins {
		context.Clock = l.clock()
	}
	return timeline.Build(append(changes, l.sweeps(changes[0].Ref)...), context)
}

func (l *loader) context(object index.Object) *timeline.Context {
	context := &timeline.Context{Reader: &l.decoder.Reader, Inputs: l.inputs, Kind: l.index.Resources[object[0].Resource].Kind}
	if definitions := l.definitions[object[0].Resource]; definitions != nil {
		context.Definitions = definitions()
	}
	return context
}

// sweeps returns the deletecollections that took an object with them.
func (l *loader) sweeps(ref decode.Ref) []*timeline.Change {
	collection := ref
	collection.Name = ""
	if ref == collection {
		return nil
	}
	return slices.DeleteFunc(l.changes(l.index.Lookup(index.KeyOf(collection))), func(c *timeline.Change) bool {
		items := c.Response.Get("items")
		c.Outcome, c.Object, c.Revision, c.UID, c.Response = decode.Deleted, nil, 0, "", nil
		if !c.Accepted() || items == nil {
			return !c.Accepted() || c.Selective()
		}
		for i, entries := 0, items.Entries(); i < len(entries); i++ {
			if entries[i].At("metadata", "name").Text() == ref.Name {
				return false
			}
		}
		return true
	})
}

// vanished reports whether a snapshot that is newer than all of an object's records lacks it.
func (s *Scanner) vanished(object index.Object) bool {
	// An aggregated API's objects, and sometimes Events, are kept in another etcd.
	resource := s.index.Resources[object[0].Resource]
	if !object.Any(index.Stored) && (object.Any(index.Churn) || resource.Group != "" && s.definitions[object[0].Resource]() == nil) {
		return false
	}
	last := object[len(object)-1].Revision
	for i, input := range s.inputs {
		if input.Whole && s.index.Counts[i].Namespaces && last != 0 && input.Revision >= last && !object.Any(index.Replays) &&
			!slices.ContainsFunc(object, func(e index.Entry) bool { return int(e.Location.Input) == i && e.Flags&index.Stored != 0 }) {
			return true
		}
	}
	return false
}
