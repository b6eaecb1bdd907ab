// Package storage opens evidence and yields its raw records. It knows files,
// containers and databases, and nothing of what the records mean.
//
// [Read] passes once over everything, on all cores. The caller keeps only the
// [record.Location] of what may matter, and asks the [Evidence] for it again.
// Large plain files are mapped where they lie. Whatever cannot be, because it
// was compressed, piped or rewritten on the way, goes to a [spool.Spool].
package storage

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lacuna-k8s/lacuna/storage/audit"
	"github.com/lacuna-k8s/lacuna/storage/etcd"
	"github.com/lacuna-k8s/lacuna/storage/record"
	"github.com/lacuna-k8s/lacuna/storage/spool"
)

// The top bits of a Location's Offset say how to fetch the record.
const (
	spooled   int64 = 1 << (62 - iota) // it is in the spool, not in its input's mapping
	rewritten                          // its origin precedes it in the spool
	quoted                             // it is the content of a JSON string
	object                             // it is an Object, not an Event
	recovered

	offsetMask = recovered - 1
)

// Evidence is what Read has read. Its methods are safe for concurrent use.
type Evidence struct {
	spool spool.Spool

	mu       sync.Mutex
	sources  []*source
	mappings []spool.Mapping

	checksums     errgroup.Group
	stopChecksums context.CancelFunc
	verifying     []chan struct{} // each is closed when a checksum is done
}

// GiveWay holds worker n back while the n-th checksum runs, or until the work is
// over. A checksum cannot be split, so it ends soonest with a core of its own.
func (e *Evidence) GiveWay(worker int, over <-chan struct{}) {
	e.mu.Lock()
	verifying := e.verifying
	e.mu.Unlock()
	if 0 < worker && worker <= len(verifying) {
		select {
		case <-verifying[worker-1]:
		case <-over:
		}
	}
}

// Fetch returns a record that Read visited. It is valid until Close.
func (e *Evidence) Fetch(loc record.Location) record.Record {
	src := e.sources[loc.Input]
	data := e.from(src, loc.Offset)[:loc.Length:loc.Length]
	spool.Warm(data)
	r := record.Record{Form: record.Event, Data: data}
	switch {
	case src.database:
		etcd.Entry(data).Decode(&r)
		r.Recovered = loc.Offset&recovered != 0
		src.settle(&r)
	case loc.Offset&quoted != 0:
		r.Data = audit.Unquote(data)
	case loc.Offset&object != 0:
		r.Form = record.Object
	}
	r.Location = loc
	return r
}

// Expect starts to bring the head of a record into the processor's cache, for a Fetch that will follow.
func (e *Evidence) Expect(loc record.Location) {
	spool.Warm(e.from(e.sources[loc.Input], loc.Offset)[:min(loc.Length, 512)])
}

// from returns the bytes of src from a Location's offset on.
func (e *Evidence) from(src *source, offset int64) []byte {
	if offset&spooled != 0 {
		return e.spool.From(offset & offsetMask)
	}
	return src.mapped[offset&offsetMask:]
}

// Place returns the file, and the line in it, where a record starts.
func (e *Evidence) Place(loc record.Location) record.Place {
	src := e.sources[loc.Input]
	place := record.Place{File: src.name}
	switch {
	case src.database:
	case loc.Offset&rewritten != 0:
		place.Line = src.line(parseOrigin(e.from(src, loc.Offset-originSize)))
	default:
		seg := src.segmentAt(loc.Offset & offsetMask)
		place.Line = src.line(seg.origin(e.from(src, seg.offset), int((loc.Offset-seg.offset)&offsetMask)))
	}
	return place
}

// Inputs returns the account so far, indexed by Location.Input. The Checksum of
// a snapshot that is still being verified is empty.
func (e *Evidence) Inputs() []record.Input {
	inputs := make([]record.Input, len(e.sources))
	for i, src := range e.sources {
		inputs[i] = src.account()
	}
	return inputs
}

// Finish waits for the checksums, and returns the final account: the inputs,
// indexed by Location.Input, and the notes, ordered by file and topic.
func (e *Evidence) Finish(ctx context.Context) ([]record.Input, []record.Note, error) {
	defer context.AfterFunc(ctx, e.stopChecksums)()
	if err := e.checksums.Wait(); err != nil {
		return nil, nil, cmp.Or(ctx.Err(), err)
	}
	var notes []record.Note
	for _, src := range e.sources {
		notes = append(notes, src.allNotes()...)
	}
	slices.SortFunc(notes, func(a, b record.Note) int {
		return cmp.Or(cmp.Compare(a.Place.File, b.Place.File), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Place.Line, b.Place.Line))
	})
	return e.Inputs(), notes, nil
}

// Close ends the life of every fetched record.
func (e *Evidence) Close() error {
	e.stopChecksums()
	_ = e.checksums.Wait() // Finish reports it
	err := e.spool.Close()
	for _, m := range e.mappings {
		err = errors.Join(err, m.Close())
	}
	e.mappings = nil
	return err
}

// ErrChanged is the error of Guard.
var ErrChanged = errors.New("evidence was cut short or became unreadable while it was being read; scan a copy of it")

// Guard runs f, and returns ErrChanged if f touches mapped evidence that its
// file no longer holds. It covers the calling goroutine only.
func Guard(f func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); IsFault(cause) {
			err = ErrChanged
		} else if cause != nil {
			panic(cause)
		}
	}()
	f()
	return nil
}

// IsFault reports whether what a goroutine recovered is the fault that Guard is for.
func IsFault(cause any) bool {
	_, fault := cause.(interface{ Addr() uintptr })
	return fault
}

// guarded is Guard for a function that can fail.
func guarded(f func() error) (err error) {
	fault := Guard(func() { err = f() })
	return cmp.Or(fault, err)
}
