//go:build !amd64 || purego

package spool

// Warm does nothing here. On amd64 it fetches mapped bytes into the processor's cache.
func Warm([]byte) {}
