package storage

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/lacuna-k8s/lacuna/storage/etcd"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

var errLocked = errors.New("a running etcd has locked this database; read the server with --endpoints, or take a snapshot with etcdctl snapshot save")

func (r *reading) readSnapshot(ctx context.Context, src *source, c content) error {
	if err := r.whole(&c); err != nil {
		return err
	}
	var base int64
	if c.mapped {
		src.mapped = c.data
	} else {
		c.data = append([]byte(nil), c.data...) // the jobs outlive a stream's buffer
		base = r.spool.Reserve(len(c.data))
		if err := r.spool.Write(base, c.data); err != nil {
			return err
		}
		base |= spooled
	}
	src.database = true
	src.input = record.Input{Name: src.name, Form: record.Revision, Format: "etcd snapshot", Bytes: int64(len(c.data))}
	switch {
	case !etcd.HasChecksum(c.data):
		src.input.Checksum = record.Absent
	case r.NoVerify:
		src.input.Checksum = record.Skipped
	default:
		done := make(chan struct{})
		r.mu.Lock()
		r.verifying = append(r.verifying, done)
		r.mu.Unlock()
		r.checksums.Go(func() error {
			defer close(done)
			return named(src.name, guarded(func() error { return r.verify(src, c.data) }))
		})
	}
	locked := c.path != "" && !etcd.HasChecksum(c.data) && etcd.Locked(c.path)
	snapshot, err := etcd.OpenSnapshot(c.data)
	if err != nil {
		src.refusal = err
		src.update(func(in *record.Input) { *in = record.Input{Name: in.Name, Bytes: in.Bytes} })
		return nil
	}
	if locked {
		return errLocked
	}

	src.compacted = snapshot.Compacted
	visitor := func(w *worker) etcd.Visitor {
		return func(rec *record.Record, offset, length int) {
			rec.Location = record.Location{Input: src.index, Length: uint32(length), Offset: base + int64(offset)}
			if rec.Recovered {
				rec.Location.Offset |= recovered
			}
			src.settle(rec)
			r.visit(w.id, rec)
		}
	}
	// Whoever ends the last batch goes on to what needs all of them.
	var pending atomic.Int64
	pending.Store(1)
	finish := func(w *worker) error {
		if pending.Add(-1) > 0 {
			return nil
		}
		if err := snapshot.Leftovers(r.checksumCtx, r.Recover, &w.record, visitor(w)); err != nil {
			return err
		}
		for _, n := range snapshot.Damage() {
			src.note(n, nil)
		}
		src.setSpan(snapshot.Span)
		return nil
	}
	for batch := range snapshot.Batches() {
		pending.Add(1)
		err := r.submit(ctx, src, func(w *worker) error {
			snapshot.Read(batch, &w.record, visitor(w))
			if c.path != "" {
				r.advance(int64(batch.Bytes))
			}
			return finish(w)
		})
		if err != nil {
			return err
		}
	}
	return r.submit(ctx, src, finish)
}

func (s *source) settle(r *record.Record) { r.Settled = !r.Recovered && r.Revision <= s.compacted }

func (s *source) setSpan(span etcd.Span) {
	s.update(func(in *record.Input) { in.Revision, in.Compacted, in.Whole = span.Newest, span.Compacted, true })
}

func (r *reading) verify(src *source, data []byte) error {
	sound, err := etcd.Verify(r.checksumCtx, data)
	if err != nil {
		return err
	}
	verdict := record.Verified
	if !sound {
		verdict = record.Mismatch
		src.note(record.Note{
			Topic: "checksum", Damage: true,
			Text: "the SHA-256 does not match, so the snapshot changed after it was taken and any value may be wrong",
		}, nil)
	}
	src.update(func(in *record.Input) { in.Checksum = verdict })
	return nil
}
