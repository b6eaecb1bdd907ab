// Package spool keeps bytes that cannot be read twice from where they came,
// such as a pipe or a gzip stream, without holding them in private memory.
// Its files are private and have no name, so that not even a crash leaves
// evidence behind.
package spool

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// inMemory is how much a Spool holds before it needs a file, so that a small
// scan works with no temporary folder.
const inMemory = 8 << 20

// A Spool is written by many goroutines, then sealed, then read. The zero
// value is empty and ready.
type Spool struct {
	mu     sync.Mutex
	next   int64
	memory []byte   // offsets below inMemory
	file   *os.File // the rest
	mapped Mapping
}

// Reserve returns the offset of n bytes that the caller may write. Offsets
// only grow, and room that is never written costs nothing.
func (s *Spool) Reserve(n int) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory == nil {
		s.memory = make([]byte, inMemory)
	}
	if s.next+int64(n) > inMemory {
		s.next = max(s.next, inMemory)
	}
	s.next += int64(n)
	return s.next - int64(n)
}

// Write stores data in reserved room.
func (s *Spool) Write(offset int64, data []byte) error {
	if offset < inMemory {
		copy(s.memory[offset:], data)
		return nil
	}
	file, err := s.open()
	if err == nil {
		_, err = file.WriteAt(data, offset-inMemory)
	}
	return TempError(err)
}

func (s *Spool) open() (_ *os.File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, err = createUnlinked()
	}
	return s.file, err
}

// Seal ends writing.
func (s *Spool) Seal() (err error) {
	if s.file != nil {
		s.mapped, err = Map(s.file)
	}
	return err
}

// From returns the sealed spool from offset on, until Close.
func (s *Spool) From(offset int64) []byte {
	if offset < inMemory {
		return s.memory[offset:]
	}
	return s.mapped[offset-inMemory:]
}

// Close gives the room back.
func (s *Spool) Close() error {
	if s.file == nil {
		return nil
	}
	return errors.Join(s.mapped.Close(), s.file.Close())
}

// An Appender gathers one goroutine's small records into large writes.
type Appender struct {
	Spool  *Spool
	offset int64
	buffer []byte
	room   int
}

// Append stores header and data side by side, and returns the offset of data.
func (a *Appender) Append(header, data []byte) (int64, error) {
	if n := len(header) + len(data); len(a.buffer)+n > a.room {
		if err := a.Flush(); err != nil {
			return 0, err
		}
		a.room = max(n, 256<<10)
		a.offset = a.Spool.Reserve(a.room)
	}
	a.buffer = append(append(a.buffer, header...), data...)
	return a.offset + int64(len(a.buffer)-len(data)), nil
}

// Flush must be called before the spool is sealed.
func (a *Appender) Flush() error {
	pending := a.buffer
	a.buffer, a.room = a.buffer[:0], 0
	if len(pending) == 0 {
		return nil
	}
	return a.Spool.Write(a.offset, pending)
}

// Copy stores all of r in a file of its own, for formats that need their bytes
// in one piece.
func Copy(r io.Reader) (Mapping, error) {
	file, err := createUnlinked()
	if err != nil {
		return nil, TempError(err)
	}
	defer file.Close()
	if err := fill(file, r); err != nil {
		return nil, err
	}
	return Map(file)
}

// CopyTo stores all of r in a new private file, for a library that needs a path.
func CopyTo(path string, r io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return TempError(err)
	}
	return errors.Join(fill(file, r), TempError(file.Close()))
}

func fill(file *os.File, r io.Reader) error {
	_, err := io.CopyBuffer(tempWriter{file}, r, make([]byte, 1<<20))
	return err
}

type tempWriter struct{ file *os.File }

func (w tempWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, TempError(err)
}

// TempError explains a failure to write a temporary file. It keeps nil.
func TempError(err error) error {
	if err == nil {
		return nil
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("cannot write to the temporary folder %s: %w; set TMPDIR to a folder with room for the evidence, uncompressed", os.TempDir(), err)
}
