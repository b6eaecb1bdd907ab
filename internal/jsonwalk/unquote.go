package jsonwalk

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendUnquoted appends the content of a quoted string. A whole manifest is
// often one string, with an escaped quote every few bytes, so the simple escapes
// are taken here, a word at a time, and only the others by jsontext.
func AppendUnquoted(dst []byte, quoted string) []byte {
	in := Bytes(quoted[1 : len(quoted)-1])
	out, n := slices.Grow(dst, len(in))[:len(dst)+len(in)], len(dst)
	for i := 0; i < len(in); {
		if i+8 <= len(in) {
			word := binary.LittleEndian.Uint64(in[i:])
			binary.LittleEndian.PutUint64(out[n:], word)
			plain := bits.TrailingZeros64(matches(word, '\\')) / 8
			if i, n = i+plain, n+plain; plain == 8 {
				continue
			}
		}
		b := in[i]
		if b == '\\' {
			if i++; simpleEscapes[in[i]] == 0 {
				// Like the API server, keep what can be read of a string with a bad escape or bad UTF-8.
				out, _ = jsontext.AppendUnquote(out[:n], `"`+quoted[i:])
				return out
			}
			b = simpleEscapes[in[i]]
		}
		out[n], i, n = b, i+1, n+1
	}
	return out[:n]
}

var simpleEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'n': '\n', 't': '\t', 'r': '\r'}
