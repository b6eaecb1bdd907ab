//go:build !purego

package spool

// Warm asks the processor to fetch up to 32 KiB of mapped bytes into its cache.
// A parser that hops from length to length would wait for memory at each.
//
//go:noescape
func Warm(data []byte)
