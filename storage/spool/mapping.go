package spool

import (
	"fmt"
	"os"

	"github.com/edsrzf/mmap-go"
)

// A Mapping is a file's bytes, read-only. It outlives the file's descriptor.
// Touching it faults if the file has been cut short since.
type Mapping []byte

// Map maps the whole of a file that is not empty.
func Map(file *os.File) (Mapping, error) {
	mapped, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot map it into the address space: %w", err)
	}
	return Mapping(mapped), nil
}

// Close ends the life of every slice of m.
func (m Mapping) Close() error {
	if m == nil {
		return nil
	}
	m.release()
	return (*mmap.MMap)(&m).Unmap()
}
