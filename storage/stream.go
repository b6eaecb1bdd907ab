package storage

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// A fatal error ends the reading, where any other only ends a stream.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func isFatal(err error) bool {
	_, ok := errors.AsType[fatal](err)
	return ok || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// A stream is what comes out of a container or a pipe. It ends where damage
// starts, so that all before is read as usual, and leaves the cause in its content.
type stream struct {
	ctx     context.Context
	from    io.Reader
	content *content
}

func (s *stream) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.from.Read(p)
	m := s.content.meter
	m.expanded[s.content.depth] += int64(n)
	switch {
	case m.expanded[s.content.depth] > freeExpansion+maxExpansion*m.read:
		return 0, fatal{errTooLarge}
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return 0, fatal{fmt.Errorf("needs a zstd window above %d MiB; unpack it first", maxZstdWindow>>20)}
	case err == nil || err == io.EOF || isFatal(err):
		return n, err
	}
	if *s.content.broken == nil {
		*s.content.broken = err
	}
	return n, io.EOF
}

// A meter counts what one file's opener has read, and what that expanded to.
type meter struct {
	reading  *reading
	size     int64
	read     int64
	reported int64
	expanded [maxContainers + 1]int64 // at each depth
}

func (m *meter) input(from io.Reader) io.Reader { return io.TeeReader(from, m) }

func (m *meter) Write(p []byte) (int, error) {
	const step = 256 << 10
	before := m.read
	if m.read += int64(len(p)); m.size > 0 && (m.read/step > before/step || m.read == m.size) {
		m.reading.advance(m.read - m.reported)
		m.reported = m.read
	}
	return len(p), nil
}
