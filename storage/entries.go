package storage

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/lacuna-k8s/lacuna/storage/etcd"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

func (r *reading) readKine(ctx context.Context, src *source, c content) error {
	log := ""
	if c.path != "" {
		log = c.path + "-wal"
	}
	database := &stream{ctx: ctx, from: c.packed(), content: &c}
	err := r.readEntries(ctx, src, "kine database", func(yield func(etcd.Entry) error) (etcd.Span, error) {
		return etcd.ReadKine(ctx, database, log, yield)
	})
	switch {
	case errors.Is(err, etcd.ErrNotEtcd):
		src.refusal = err
	case errors.Is(err, etcd.ErrDamaged):
		src.note(record.Note{Topic: "damaged-page", Text: err.Error(), Damage: true}, nil)
	default:
		return err
	}
	return nil
}

// passKineLog accounts for a -wal file, which readKine reads if it lies beside
// its database in a folder.
func passKineLog(src *source, c content) {
	if c.path == "" {
		src.note(record.Note{
			Topic: "unread-wal", Damage: true,
			Text: "the newest writes of an SQLite database are in this file, which is read only beside it in a folder; unpack both first",
		}, nil)
		return
	}
	src.refusal = errors.New("the write-ahead log of an SQLite database, which is read as part of that database")
}

func (r *reading) readLive(ctx context.Context) error {
	name := strings.Join(r.Live.Endpoints, ",")
	src := r.newSource(&argument{name: name}, name)
	return named(name, r.readEntries(ctx, src, "live etcd", func(yield func(etcd.Entry) error) (etcd.Span, error) {
		return r.Live.Read(ctx, yield)
	}))
}

// readEntries spools and visits a database that yields its entries one by one.
func (r *reading) readEntries(ctx context.Context, src *source, format string, read func(yield func(etcd.Entry) error) (etcd.Span, error)) error {
	src.database = true
	var total int64
	var lengths []int
	batch := r.buffer()[:0]
	flush := func() error {
		data, lengths := batch, append([]int(nil), lengths...)
		return r.submit(ctx, src, func(w *worker) error {
			defer r.release(data)
			offset := r.spool.Reserve(len(data))
			at := 0
			for _, n := range lengths {
				if etcd.Entry(data[at : at+n]).Decode(&w.record) {
					w.record.Location = record.Location{Input: src.index, Length: uint32(n), Offset: (offset + int64(at)) | spooled}
					r.visit(w.id, &w.record)
				}
				at += n
			}
			return r.spool.Write(offset, data)
		})
	}
	span, err := read(func(e etcd.Entry) error {
		if len(batch)+len(e) > cap(batch) && len(batch) > 0 {
			if err := flush(); err != nil {
				return err
			}
			batch, lengths = r.buffer()[:0], lengths[:0]
		}
		batch, lengths, total = append(batch, e...), append(lengths, len(e)), total+int64(len(e))
		return nil
	})
	if err != nil && (total == 0 || !errors.Is(err, etcd.ErrDamaged)) {
		return err
	}
	src.update(func(in *record.Input) {
		in.Form, in.Format, in.Bytes, in.Checksum = record.Revision, format, total, record.Absent
	})
	src.setSpan(span)
	return cmp.Or(flush(), err)
}
