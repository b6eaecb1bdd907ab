package storage

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/lacuna-k8s/lacuna/storage/audit"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// readText reads audit logs, dumps and manifests.
func (r *reading) readText(ctx context.Context, src *source, c content) error {
	layout, err := audit.Detect(c.head())
	if err != nil {
		src.refusal = err
		return nil //nolint:nilerr // settle decides whether that is an error
	}
	src.promising = audit.Promising(c.head())
	if layout == audit.Lines && c.rest != nil {
		err = r.streamLines(ctx, src, c)
	} else {
		err = r.splitText(ctx, src, c, layout)
	}
	// A file that merely lies beside the evidence need not keep to its limits.
	if (errors.Is(err, audit.ErrTooLong) || errors.Is(err, audit.ErrTooDeep)) && src.name != src.argument.name && !src.promising && src.account().Form == 0 {
		return nil
	}
	return err
}

func (r *reading) splitText(ctx context.Context, src *source, c content, layout audit.Layout) error {
	if err := r.whole(&c); err != nil {
		return err
	}
	if c.mapped {
		src.mapped = c.data
	} else if c.path == "" {
		c.data = slices.Clone(c.data) // the jobs outlive a stream's buffer
	}
	for chunk, err := range audit.Split(ctx, layout, c.data) {
		if err != nil {
			return err
		}
		err := r.submitChunk(ctx, src, chunk, func() {
			if c.path != "" {
				r.advance(int64(len(chunk.Text)))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// streamLines hands lines to the workers as they come, so that decompressing
// is all that this goroutine does.
func (r *reading) streamLines(ctx context.Context, src *source, c content) error {
	from := c.reader()
	buffer := r.buffer()[:0]
	for {
		n, err := fill(from, buffer[len(buffer):cap(buffer)])
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return err
		}
		buffer = buffer[:len(buffer)+n]
		chunk, err := audit.CutLines(buffer, last)
		if err != nil {
			return err
		}
		if len(chunk.Text) == 0 && !last {
			buffer = append(make([]byte, 0, min(2*len(buffer), audit.MaxRecord)), buffer...)
			continue
		}
		full := buffer
		buffer = r.buffer()[:0]
		buffer = append(buffer, full[len(chunk.Text):]...)
		if err := r.submitChunk(ctx, src, chunk, func() { r.release(full) }); err != nil || last {
			return err
		}
	}
}

// submitChunk must be given every chunk of a text, in order.
func (r *reading) submitChunk(ctx context.Context, src *source, chunk audit.Chunk, done func()) error {
	seg := &segment{index: uint32(len(src.segments)), size: len(chunk.Text)}
	src.update(func(in *record.Input) {
		seg.offset = in.Bytes
		in.Bytes += int64(len(chunk.Text))
	})
	if src.mapped == nil {
		seg.offset = r.spool.Reserve(len(chunk.Text)) | spooled
	}
	src.segments = append(src.segments, seg)
	return r.submit(ctx, src, func(w *worker) error {
		defer done()
		sink := chunkSink{reading: r, worker: w, source: src, segment: seg, text: chunk.Text}
		if err := w.text.Read(chunk, &sink); err != nil {
			return err
		}
		seg.lines = w.text.Newlines
		return sink.close()
	})
}

// A chunkSink gives the records of one chunk their locations, and visits them.
type chunkSink struct {
	*reading
	worker  *worker
	source  *source
	segment *segment
	text    []byte

	events, objects bool
	pointedInto     bool // some location lies in the text
	err             error
}

func (s *chunkSink) origin(at audit.Position) origin {
	o := s.segment.origin(s.text, at.Offset)
	o.line += uint32(at.Lines)
	return o
}

func (s *chunkSink) Record(found audit.Found) {
	loc := record.Location{Input: s.source.index, Length: uint32(found.Length), Offset: s.segment.offset + int64(found.Offset)}
	switch {
	case found.Length == 0:
		var header [originSize]byte
		binary.LittleEndian.PutUint64(header[:], s.origin(found.Position).number())
		offset, err := s.worker.appender.Append(header[:], found.Data)
		if err != nil {
			s.err = err
			return
		}
		loc.Length, loc.Offset = uint32(len(found.Data)), offset|spooled|rewritten
	case s.text[found.Offset] == '"':
		loc.Offset |= quoted
		fallthrough
	default:
		s.pointedInto = true
	}
	if found.Form == record.Object {
		loc.Offset |= object
		s.objects = true
	} else {
		s.events = true
	}
	s.worker.record = record.Record{Form: found.Form, Location: loc, Data: found.Data}
	s.visit(s.worker.id, &s.worker.record)
}

func (s *chunkSink) Note(n record.Note, at audit.Position) { s.source.note(n, new(s.origin(at))) }

func (s *chunkSink) close() error {
	s.source.update(func(in *record.Input) {
		if s.events {
			in.Form, in.Format = record.Event, "audit log"
		} else if s.objects && in.Form == 0 {
			in.Form, in.Format = record.Object, "manifests"
		}
	})
	if s.err == nil && s.pointedInto && s.segment.offset&spooled != 0 {
		return s.spool.Write(s.segment.offset&offsetMask, s.text)
	}
	return s.err
}
