package index

import (
	"context"
	"errors"
	"math"
	"runtime"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/crypt"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/storage"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// Read indexes the evidence at some paths. Keys may be nil.
func Read(ctx context.Context, paths []string, options storage.Options, keys *crypt.Keys) (*Index, error) {
	if options.Workers == 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	readers := make([]*reader, options.Workers)
	for i := range readers {
		readers[i] = &reader{decoder: decode.Decoder{Keys: keys}}
	}
	evidence, err := storage.Read(ctx, paths, options, func(worker int, r *record.Record) { readers[worker].read(r) })
	if err != nil {
		return nil, err
	}
	x := &Index{Evidence: evidence, Workers: options.Workers}
	if err := x.gather(ctx, readers); err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

// A reader is one worker's share of the index.
type reader struct {
	Tally
	decoder decode.Decoder
	change  decode.Change
	blocks  [][]Entry
	kept    int
}

const maxBlock = 4096

func (r *reader) read(rec *record.Record) {
	r.decoder.Reset()
	c := &r.change
	err := r.decoder.Decode(rec, c)
	if !r.count(c, err) {
		return
	}
	resource := ResourceOf(c.Ref)
	r.countChange(c, resource)
	e := Entry{Key: Key(mix(mix(uint64(resource), c.Namespace), c.Name)), Resource: resource, Location: rec.Location, Revision: c.Revision, Flags: flagsOf(c)}
	if c.UID != "" {
		e.UID = uint32(mix(0, c.UID)) | 1
	}
	if c.Logged() {
		e.Received, e.Took = c.Received.UnixMicro(), uint32(min(max(c.Time.Sub(c.Received).Microseconds(), 0), math.MaxUint32))
		if c.Accepted() {
			e.Base = c.Base
		}
	}
	shown := c.Object
	if c.Invalid() && c.Verb != "patch" {
		shown = c.Request
	}
	if owner, ok := decode.ControllerOf(shown, c.Namespace); ok {
		if e.Owner = KeyOf(owner.Ref); owner.Copies() {
			e.Flags |= Copy
		}
	}
	if c.Object != nil && e.Flags&(Churn|Copy) == 0 && !rec.Settled { // the screen seldom compares these
		e.Digest = digest(c.Object)
	}
	if c.IsRelease() {
		r.Releases = append(r.Releases, e.Key)
	}
	r.add(&e)
}

func (r *reader) add(e *Entry) {
	last := len(r.blocks) - 1
	if last < 0 || len(r.blocks[last]) == cap(r.blocks[last]) {
		r.blocks, last = append(r.blocks, make([]Entry, 0, min(maxBlock, 256<<min(len(r.blocks), 4)))), last+1
	}
	r.blocks[last] = append(r.blocks[last], *e)
	r.kept++
}

func (r *reader) each(visit func(*Entry)) {
	for _, block := range r.blocks {
		for i := range block {
			visit(&block[i])
		}
	}
}

func flagsOf(c *decode.Change) (flags Flags) {
	set := func(flag Flags, condition bool) {
		if condition {
			flags |= flag
		}
	}
	set(Logged, c.Logged())
	set(Stored, c.Witness.Form == record.Revision && !c.Witness.Recovered)
	set(Shows, c.Object != nil)
	set(Accepted, c.Accepted())
	set(Sends, c.Accepted() && c.Request != nil && c.Subresource == "" && !c.Deletes())
	set(Replays, c.Accepted() && c.Request != nil && (c.Object == nil || c.Replayed) && c.Outcome == decode.Stored)
	set(Invalid, c.Invalid())
	set(Pending, c.Logged() && c.Code == 0 && c.Outcome == decode.Unknown)
	set(Churn, !c.Custom() && (c.Resource == "events" || c.Resource == "leases") && decode.LastApplied(c.Object) == nil)
	set(Deleted, c.Outcome == decode.Deleted)
	return flags
}

// digest hashes an object's encoded bytes, so that the screen can pass over the versions that differ only in status or in a controller's annotation.
func digest(object *tree.Node) uint32 {
	var sum uint64
	add := func(members []tree.Node) {
		for i := range members {
			switch m := &members[i]; m.Name {
			case "status", "metadata", "managedFields", "resourceVersion", "annotations":
			default:
				sum = sum*0x9E3779B97F4A7C15 + m.Hash(seed) + uint64(len(m.Name))
			}
		}
	}
	add(object.Members())
	add(object.Get("metadata").Members())
	if manifest := decode.LastApplied(object); manifest != nil {
		sum += manifest.Hash(seed)
	}
	return uint32(sum >> 32)
}
