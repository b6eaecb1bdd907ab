package spool

import (
	"fmt"
	"os"
	"runtime"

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
	return (*mmap.MMap)(&m).Unmap()
}

// Warm reads the start of some mapped bytes into the processor's cache. A parser
// hops from length to length and waits for memory at each; these loads overlap.
func Warm(data []byte) {
	const cacheLine, most = 64, 32 << 10
	var sum byte
	for i := 0; i < min(len(data), most); i += cacheLine {
		sum += data[i]
	}
	runtime.KeepAlive(sum)
}
