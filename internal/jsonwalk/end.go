package jsonwalk

import (
	"encoding/binary"
	"math/bits"
)

const (
	blockSize = 64
	lowBits   = 0x0101010101010101
	lowSevens = 0x7F7F7F7F7F7F7F7F
)

// matches sets the high bit of each byte of word that equals b.
func matches(word uint64, b byte) uint64 {
	x := word ^ lowBits*uint64(b)
	return ^(x&lowSevens + lowSevens | x | lowSevens)
}

// portableSpecials returns a bit for each byte of a block that is a quote or a backslash.
func portableSpecials(block *[blockSize]byte) (mask uint64) {
	for i := 0; i < blockSize; i += 8 {
		word := binary.LittleEndian.Uint64(block[i:])
		// The product gathers the eight high bits into the top byte.
		mask |= (matches(word, '"') | matches(word, '\\')) * 0x0002040810204081 >> 56 << i
	}
	return mask
}

// A finder finds quotes and backslashes. It looks at a block at a time, which is several strings' worth.
type finder struct {
	base int
	mask uint64
}

// next returns the offset of the first at or after at, or the length of the text. At must not decrease.
func (f *finder) next(text string, at int) int {
	if mask := f.mask >> uint(at-f.base); mask != 0 {
		return at + bits.TrailingZeros64(mask)
	}
	return f.refill(text, at)
}

func (f *finder) refill(text string, at int) int {
	for ; at < len(text) && len(text) >= blockSize; at = f.base + blockSize {
		f.base = min(at, len(text)-blockSize)
		f.mask = specials((*[blockSize]byte)(Bytes(text[f.base:])))
		if mask := f.mask >> uint(at-f.base); mask != 0 {
			return at + bits.TrailingZeros64(mask)
		}
	}
	for at < len(text) && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return min(at, len(text))
}

// portableEnd returns the offset past the end of a string or a container, or -1 if
// the text ends first. It starts inside, but not within an escape or a nested value.
// Only brackets of the container's own kind count: in sound JSON the others nest inside them.
func portableEnd(text string, inside int, opener byte) int {
	var quotes finder
	depth, inString := 1, opener == '"'
	for i := inside; i < len(text); i++ {
		if inString {
			for i = quotes.next(text, i); i < len(text) && text[i] == '\\'; {
				i = quotes.next(text, i+2)
			}
			if inString = false; opener == '"' && i < len(text) {
				return i + 1
			}
			continue
		}
		switch text[i] {
		case '"':
			inString = true
		case opener:
			depth++
		case opener + 2: // in ASCII, '}' is '{' + 2 and ']' is '[' + 2
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func literalEnd(text string, start int) int {
	end := start + 1
	for end < len(text) && text[end] > ' ' && text[end] != ',' && text[end] != '}' && text[end] != ']' {
		end++
	}
	literal := text[start:end]
	if last := text[end-1]; literal[0] <= '9' && '0' <= last && last <= '9' || literal == "true" || literal == "false" || literal == "null" {
		return end
	}
	return -1
}
