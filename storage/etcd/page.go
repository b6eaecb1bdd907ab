package etcd

import (
	"encoding/binary"
	"hash/fnv"
	"iter"
)

// bbolt's layout, which is little-endian on every platform that etcd supports.
const (
	headerSize  = 16 // page number, flags, element count, overflow pages
	elementSize = 16
	bucketSize  = 16 // root page, sequence; a small bucket's only page follows

	branchPage   = 0x01
	leafPage     = 0x02
	metaPage     = 0x04
	freelistPage = 0x10

	magic    = 0xED0CDAED
	metaSize = 64
)

var le = binary.LittleEndian

// pageSizes are those of the machines that run etcd, likeliest first.
var pageSizes = [...]int{4 << 10, 16 << 10, 64 << 10, 8 << 10, 32 << 10}

// A file is a bbolt file, of which no byte is trusted.
type file struct {
	data     []byte
	pageSize int
}

// A page is a header and its elements, with any overflow that the file holds.
type page struct {
	data   []byte
	offset int // of data in the file
}

func (f file) pages() uint64 { return uint64((len(f.data) + f.pageSize - 1) / f.pageSize) }

// page returns page n if a header that names n starts there.
func (f file) page(n uint64) (page, bool) {
	if n >= f.pages() {
		return page{}, false
	}
	offset := int(n) * f.pageSize
	data := f.data[offset:]
	if len(data) < headerSize+elementSize || le.Uint64(data) != n {
		return page{}, false
	}
	size := (int(le.Uint32(data[12:])) + 1) * f.pageSize
	p := page{data[:min(size, len(data))], offset}
	kind := p.kind()
	return p, kind == branchPage || kind == leafPage || kind == metaPage || kind == freelistPage
}

func (p page) kind() uint16 { return le.Uint16(p.data[8:]) }
func (p page) count() int   { return int(le.Uint16(p.data[10:])) }

// An element is a key, with a value in a leaf or a child in a branch.
type element struct {
	data    []byte // the key, then the value
	keySize int
	offset  int // of data in the file
	child   uint64
}

func (e element) key() []byte   { return e.data[:e.keySize] }
func (e element) value() []byte { return e.data[e.keySize:] }

// element returns element i, or an empty one if it reaches outside the page.
func (p page) element(i int) element {
	at := headerSize + i*elementSize
	if at+elementSize > len(p.data) {
		return element{}
	}
	var e element
	var position, valueSize int
	if header := p.data[at:]; p.kind() == branchPage {
		position, e.keySize, e.child = int(le.Uint32(header)), int(le.Uint32(header[4:])), le.Uint64(header[8:])
	} else {
		position, e.keySize, valueSize = int(le.Uint32(header[4:])), int(le.Uint32(header[8:])), int(le.Uint32(header[12:]))
	}
	start := at + position
	end := start + e.keySize + valueSize
	if end > len(p.data) {
		return element{}
	}
	e.data, e.offset = p.data[start:end:end], p.offset+start
	return e
}

// tableLength counts the elements without the header's count: the first key
// starts where their table ends.
func (p page) tableLength() int {
	return max(0, p.element(0).offset-p.offset-headerSize) / elementSize
}

// sound reports whether the elements lie end to end behind their table, as
// bbolt writes them. Nearly any change to a count, position or size breaks that.
func (p page) sound() bool {
	next := p.offset + headerSize + p.count()*elementSize
	for i := range p.count() {
		e := p.element(i)
		if e.keySize == 0 || e.offset != next {
			return false
		}
		next += len(e.data)
	}
	return true
}

func (p page) elements() iter.Seq[element] {
	return func(yield func(element) bool) {
		for i := range p.count() {
			if !yield(p.element(i)) {
				return
			}
		}
	}
}

// A meta is one of the two pages that say where the tree starts.
type meta struct {
	root, pages, transaction uint64
}

// meta reads meta page n, which carries its own checksum.
func (f file) meta(n int) (meta, bool) {
	start := n*f.pageSize + headerSize
	if start+metaSize > len(f.data) {
		return meta{}, false
	}
	m := f.data[start : start+metaSize]
	sum := fnv.New64a()
	sum.Write(m[:56])
	if le.Uint32(m) != magic || int(le.Uint32(m[8:])) != f.pageSize || le.Uint64(m[56:]) != sum.Sum64() {
		return meta{}, false
	}
	return meta{root: le.Uint64(m[16:]), pages: le.Uint64(m[40:]), transaction: le.Uint64(m[48:])}, true
}

// openFile finds the page size: from a meta page, or else from any page that
// knows its own number.
func openFile(data []byte) (file, bool) {
	for _, size := range pageSizes {
		f := file{data, size}
		_, first := f.meta(0)
		if _, second := f.meta(1); first || second {
			return f, true
		}
	}
	for _, size := range pageSizes {
		f := file{data, size}
		for n := uint64(2); n < f.pages(); n++ {
			if p, ok := f.page(n); ok && p.kind() == leafPage && p.count() > 0 && p.sound() {
				return f, true
			}
		}
	}
	return file{data, pageSizes[0]}, len(data) >= headerSize+4 && le.Uint32(data[headerSize:]) == magic
}

// IsBolt reports whether head is the start of a bbolt file, even a damaged one.
func IsBolt(head []byte) bool {
	_, ok := openFile(head)
	return ok
}
