//go:build !purego

package jsonwalk

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var vectorised = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPCLMULQDQ

// nesting is what one block passes to the next.
type nesting struct {
	depth    uint64
	inString uint64 // all ones or all zeros
	escaped  uint64 // 1 if the block's first byte follows an odd run of backslashes
	opener   uint64
}

// scanBlocks reads whole blocks until the depth falls to zero, and returns the
// offset past that bracket, or -1. If the opener is a quote, it stops at the next real one.
//
//go:noescape
func scanBlocks(data *byte, blocks int, state *nesting) int

// specials returns a bit for each byte of a block that is a quote or a backslash.
//
//go:noescape
func specials(block *[blockSize]byte) uint64

func endOf(text string, inside int, opener byte) int {
	if !vectorised {
		return portableEnd(text, inside, opener)
	}
	state := nesting{depth: 1, inString: 0, escaped: 0, opener: uint64(opener)}
	rest := text[inside:]
	if end := scanBlocks(unsafe.StringData(rest), len(rest)/blockSize, &state); end >= 0 {
		return inside + end
	}
	// The text may end at the end of a mapping, so the last block is read from a copy.
	var tail [blockSize]byte
	whole := len(rest) - len(rest)%blockSize
	copy(tail[:], rest[whole:])
	if end := scanBlocks(&tail[0], 1, &state); end >= 0 {
		return inside + whole + end
	}
	return -1
}
