package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lacuna-k8s/lacuna/storage/audit"
	"github.com/lacuna-k8s/lacuna/storage/etcd"
	"github.com/lacuna-k8s/lacuna/storage/record"
	"github.com/lacuna-k8s/lacuna/storage/spool"
)

// Options says how to read.
type Options struct {
	Stdin    io.Reader // what the path "-" names
	NoVerify bool      // skip the SHA-256 of snapshots
	Recover  bool      // also read compacted revisions from free pages
	Live     etcd.Live
	Workers  int // 0 means one for each core

	// Progress, if set, is told from any goroutine how many bytes of the named
	// files have been read. A pipe or a server counts for nothing.
	Progress func(done, total int64)
}

// Read opens files, folders and "-", tells them apart by content, and calls
// visit for every record, in any order. One worker's calls never overlap, and a
// record is valid only during its call.
//
// It fails if a path yields no evidence or breaks a limit. Damage is no error,
// but a note. Checksums are still being verified when it returns: see Finish.
func Read(ctx context.Context, paths []string, opts Options, visit func(worker int, r *record.Record)) (*Evidence, error) {
	arguments, err := listArguments(ctx, paths)
	if err != nil {
		return nil, err
	}
	opts.Workers = cmp.Or(opts.Workers, runtime.GOMAXPROCS(0))
	r := &reading{Evidence: &Evidence{}, Options: opts, visit: visit, jobs: make(chan job, backlog)}
	r.checksumCtx, r.stopChecksums = context.WithCancel(ctx)
	r.buffers = make(chan []byte, backlog+2*opts.Workers)
	if err = r.run(ctx, arguments); err == nil {
		err = r.settle(arguments)
	}
	if err != nil {
		return nil, errors.Join(cmp.Or(ctx.Err(), err), r.Close())
	}
	return r.Evidence, nil
}

// backlog is how many jobs can wait. A decompressor is the slowest part, and must not be held up by a worker that is writing.
const backlog = 32

// A reading is one call of Read. Openers, one to a file, undo containers and
// cut what is inside into jobs; workers do the jobs.
type reading struct {
	*Evidence
	Options
	visit       func(int, *record.Record)
	checksumCtx context.Context // outlives the reading
	jobs        chan job
	buffers     chan []byte // spare, of chunkSize
	done        atomic.Int64
	total       int64
}

type job struct {
	source *source
	do     func(*worker) error
}

// A worker holds what one goroutine reuses from record to record.
type worker struct {
	id       int
	record   record.Record
	text     audit.Reader
	appender spool.Appender
}

func (r *reading) run(ctx context.Context, arguments []*argument) error {
	for _, a := range arguments {
		for _, f := range a.files {
			r.total += f.size
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	over, end := context.WithCancel(ctx)
	defer end()
	for id := range r.Workers {
		group.Go(func() error {
			defer end()
			return r.work(ctx, &worker{id: id, appender: spool.Appender{Spool: &r.spool}}, over.Done())
		})
	}
	group.Go(func() error {
		defer close(r.jobs)
		return r.openAll(ctx, arguments)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return r.spool.Seal()
}

func (r *reading) openAll(ctx context.Context, arguments []*argument) error {
	openers, ctx := errgroup.WithContext(ctx)
	openers.SetLimit(r.Workers)
	for _, a := range arguments {
		for _, f := range a.files {
			openers.Go(func() error {
				return named(f.name, guarded(func() error { return r.openFile(ctx, a, f) }))
			})
		}
	}
	if len(r.Live.Endpoints) > 0 {
		openers.Go(func() error { return r.readLive(ctx) })
	}
	return openers.Wait()
}

func (r *reading) work(ctx context.Context, w *worker, over <-chan struct{}) error {
	for j := range r.jobs {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := guarded(func() error { return j.do(w) }); err != nil {
			return named(j.source.name, err)
		}
		r.GiveWay(w.id, over)
	}
	return w.appender.Flush()
}

func (r *reading) submit(ctx context.Context, src *source, do func(*worker) error) error {
	select {
	case r.jobs <- job{src, do}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *reading) advance(n int64) {
	if r.Progress != nil && n > 0 {
		r.Progress(min(r.done.Add(n), r.total), r.total)
	}
}

func (r *reading) newSource(a *argument, name string) *source {
	r.mu.Lock()
	defer r.mu.Unlock()
	src := &source{index: uint32(len(r.sources)), name: name, argument: a, input: record.Input{Name: name}}
	r.sources = append(r.sources, src)
	return src
}

// settle decides, now that all is read, which inputs were not evidence, and
// refuses an argument that gave none.
func (r *reading) settle(arguments []*argument) error {
	barren := map[*argument][]*source{}
	for _, src := range r.sources {
		src.numberLines()
		if src.account().Form != 0 {
			src.argument.fruitful = true
			continue
		}
		// Only a text that was meant to be evidence can have lost some.
		maps.DeleteFunc(src.notes, func(_ string, n *note) bool { return n.origin != nil && (!src.promising || !n.Damage) })
		barren[src.argument] = append(barren[src.argument], src)
	}
	for _, a := range arguments {
		if !a.fruitful && !a.repeated {
			return refusal(a, barren[a])
		}
		for _, src := range barren[a] {
			if len(src.notes) == 0 {
				src.note(record.Note{Topic: "unrelated-file", Text: cmp.Or(src.refusal, audit.ErrUnrelated).Error(), Damage: errors.Is(src.refusal, audit.ErrLegacy)}, nil)
			}
		}
	}
	return nil
}

// refusal gives the most telling reason why an argument held no evidence.
func refusal(a *argument, sources []*source) error {
	slices.SortFunc(sources, func(a, b *source) int { return cmp.Compare(a.name, b.name) })
	for _, src := range sources {
		if notes := src.allNotes(); len(notes) > 0 {
			n := slices.MinFunc(notes, func(a, b record.Note) int {
				return cmp.Or(cmp.Compare(a.Place.Line, b.Place.Line), cmp.Compare(a.Topic, b.Topic))
			})
			if n.Place.Line > 0 {
				return fmt.Errorf("%s:%d: nothing could be read: %s", src.name, n.Place.Line, n.Text)
			}
			return fmt.Errorf("%s: nothing could be read: %s", src.name, n.Text)
		}
	}
	for _, src := range sources {
		if src.name == a.name || errors.Is(src.refusal, audit.ErrLegacy) {
			return named(src.name, cmp.Or(src.refusal, audit.ErrUnrelated))
		}
	}
	return fmt.Errorf("%s: holds no etcd snapshot, audit log or Kubernetes objects", a.name)
}

// A fileError is an error that already names its file.
type fileError struct {
	name string
	err  error
}

func (e fileError) Error() string { return e.name + ": " + e.err.Error() }
func (e fileError) Unwrap() error { return e.err }

func named(name string, err error) error {
	if _, ok := errors.AsType[fileError](err); ok || err == nil {
		return err
	}
	return fileError{name, cause(err)}
}
