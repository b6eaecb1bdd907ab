package storage

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"
	"sync"
)

// lineBlock bounds the text that is searched to find one record's line.
const lineBlock = 8 << 10

// A segment is a chunk of a text. Workers count the lines of each on their own;
// which line it starts on is known only when all before it have been counted.
type segment struct {
	index     uint32
	offset    int64 // as in a Location
	size      int
	lines     int
	firstLine int64

	// Few segments are ever asked for a line, so their blocks are counted only then.
	counted  sync.Once
	newlines []uint32 // up to the end of each block
}

func (s *segment) countLines(text []byte) {
	s.newlines = make([]uint32, 1, len(text)/lineBlock+2)
	var n uint32
	for block := range slices.Chunk(text, lineBlock) {
		n += uint32(bytes.Count(block, []byte{'\n'}))
		s.newlines = append(s.newlines, n)
	}
}

// An origin is a line of a text, counted from the start of a segment.
type origin struct{ segment, line uint32 }

// origin returns the line of text[at], where text starts with the segment.
func (s *segment) origin(text []byte, at int) origin {
	s.counted.Do(func() { s.countLines(text[:s.size]) })
	block := at / lineBlock
	return origin{s.index, s.newlines[block] + uint32(bytes.Count(text[block*lineBlock:at], []byte{'\n'}))}
}

// originSize is the size of an origin in the spool. As one number, origins
// sort in the order of the text.
const originSize = 8

func (o origin) number() uint64 { return uint64(o.segment)<<32 | uint64(o.line) }

func parseOrigin(data []byte) origin {
	n := binary.LittleEndian.Uint64(data)
	return origin{uint32(n >> 32), uint32(n)}
}

func (s *source) numberLines() {
	line := int64(1)
	for _, seg := range s.segments {
		seg.firstLine = line
		line += int64(seg.lines)
	}
}

func (s *source) line(o origin) int64 { return s.segments[o.segment].firstLine + int64(o.line) }

func (s *source) segmentAt(offset int64) *segment {
	after := sort.Search(len(s.segments), func(i int) bool { return s.segments[i].offset&offsetMask > offset })
	return s.segments[after-1]
}
