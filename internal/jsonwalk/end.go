package jsonwalk

import (
	"encoding/binary"
	"math/bits"
)

// The functions here take the offset of a value's first byte or, for a container,
// of any point between its members. They return the offset just past its last
// byte, or -1 if the text ends first.

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// matches sets the high bit of the first byte of word that equals b, and perhaps of later ones.
func matches(word uint64, b byte) uint64 {
	x := word ^ lowBits*uint64(b)
	return (x - lowBits) &^ x & highBits
}

func portableStringEnd(text string, start int) (end int, escaped bool) {
	data := Bytes(text)
	for i := start + 1; i < len(data); {
		if i+8 <= len(data) {
			word := binary.LittleEndian.Uint64(data[i:])
			found := matches(word, '"') | matches(word, '\\')
			if found == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(found) / 8
		}
		switch data[i] {
		case '"':
			return i + 1, escaped
		case '\\':
			escaped = true
			i++
		}
		i++
	}
	return -1, escaped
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

// portableContainerEnd counts only brackets of the container's own kind: in
// sound JSON the others nest inside them.
func portableContainerEnd(text string, inside int, opener byte) int {
	depth := 1
	for i := inside; i < len(text); i++ {
		switch text[i] {
		case '"':
			end, _ := portableStringEnd(text, i)
			if end < 0 {
				return -1
			}
			i = end - 1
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
