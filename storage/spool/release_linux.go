package spool

import (
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// release clears a mapping's page tables on all cores. Unmapping does it on one, which can take a tenth of a scan.
func (m Mapping) release() {
	const step = 64 << 20
	var group sync.WaitGroup
	for part := range slices.Chunk(m, (len(m)/runtime.GOMAXPROCS(0)/step+1)*step) {
		group.Go(func() { _ = unix.Madvise(part, unix.MADV_DONTNEED) }) // unmapping does whatever is left
	}
	group.Wait()
}
