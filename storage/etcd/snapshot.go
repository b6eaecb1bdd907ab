package etcd

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/lacuna-k8s/lacuna/storage/record"
	"github.com/lacuna-k8s/lacuna/storage/spool"
)

// ErrNotEtcd is returned for a sound database that another program wrote.
var ErrNotEtcd = errors.New("a database, but not one of etcd or kine")

// maxDepth is far above the height of a tree of any real size.
const maxDepth = 16

// A Snapshot is a bbolt file of etcd's. Read every one of its Batches, from any
// goroutines; then ask for its Leftovers, and last for its Damage.
type Snapshot struct {
	file
	Span
	leaves    []leaf // of the bucket "key", in order of revision
	only      page   // the one leaf of a tree without branches
	faults    []record.Note
	malformed atomic.Int64
}

// A leaf is what a branch says of the revisions from first to the next leaf's.
type leaf struct {
	first revision // zero if unknown
	page  uint32
	lost  bool // the page, or a branch above it, cannot be trusted
}

// A Visitor is given each entry, decoded, and the entry's place in the file.
type Visitor func(r *record.Record, offset, length int)

// OpenSnapshot reads the tree's branches. Damage is no error.
func OpenSnapshot(data []byte) (*Snapshot, error) {
	f, _ := openFile(data)
	s := &Snapshot{file: f}
	first, firstOK := f.meta(0)
	newest, secondOK := f.meta(1)
	if !secondOK || firstOK && first.transaction > newest.transaction {
		newest = first
	}
	if !firstOK || !secondOK {
		s.fault("meta-page", 1, "a meta page is damaged, so the newest writes may be missing")
	}
	if tail := len(data) % f.pageSize; newest.pages > uint64(len(data)/f.pageSize) || tail != 0 && !HasChecksum(data) {
		s.fault("cut-short", 1, fmt.Sprintf("the file ends at byte %d, which is not where the database does; copy it again", len(data)))
	}

	keys, found, sure := s.find(s.treeRoot(newest.root), "key", 0)
	if !found && sure && len(s.faults) == 0 && !s.holdsEntries() {
		return nil, ErrNotEtcd
	}
	if root, ok := s.bucketRoot(keys); ok {
		s.leaves = make([]leaf, 0, s.pages())
		s.descend(root, revision{}, map[int]bool{}, 0)
	} else {
		s.leaves = []leaf{{lost: true}}
	}
	s.readSpan(newest.root)
	return s, nil
}

func (s *Snapshot) fault(topic string, count int, text string) {
	s.faults = append(s.faults, record.Note{Topic: topic, Text: text, Count: int64(count), Damage: true})
}

// treeRoot returns page n, or a page without data if there is none.
func (s *Snapshot) treeRoot(n uint64) page {
	if p, ok := s.page(n); ok {
		return p
	}
	return page{}
}

// bucketRoot returns the top page of the bucket that e describes.
func (s *Snapshot) bucketRoot(e element) (page, bool) {
	value := e.value()
	if len(value) < bucketSize {
		return page{}, false
	}
	if n := le.Uint64(value); n != 0 {
		return s.page(n)
	}
	inline := page{value[bucketSize:], e.offset + e.keySize + bucketSize}
	return inline, len(inline.data) >= headerSize && inline.kind() == leafPage
}

// find looks key up under p. It is not sure if damage barred the way.
func (s *Snapshot) find(p page, key string, depth int) (_ element, found, sure bool) {
	if p.data == nil || depth > maxDepth || !p.sound() {
		return element{}, false, false
	}
	var last element
	for e := range p.elements() {
		if last.data == nil || string(e.key()) <= key {
			last = e
		}
	}
	if p.kind() == branchPage {
		return s.find(s.treeRoot(last.child), key, depth+1)
	}
	if string(last.key()) != key {
		return element{}, false, p.kind() == leafPage
	}
	return last, true, true
}

// descend lists the leaves under p. It touches only one leaf of each branch:
// the tree is balanced, and the rest are checked when they are read.
func (s *Snapshot) descend(p page, first revision, seen map[int]bool, depth int) {
	if depth == 0 && p.kind() == leafPage {
		s.only = p
		s.leaves = append(s.leaves, leaf{})
		return
	}
	if depth > maxDepth || seen[p.offset] || !s.soundBranch(p, first) {
		s.leaves = append(s.leaves, leaf{first: first, lost: true})
		return
	}
	seen[p.offset] = true
	child, ok := s.page(p.element(0).child)
	aboveLeaves := ok && child.kind() == leafPage
	for e := range p.elements() {
		first, _ := parseRevision(e.key())
		if !aboveLeaves {
			if child = s.treeRoot(e.child); child.data == nil || child.kind() != leafPage {
				s.descend(child, first, seen, depth+1)
				continue
			}
		}
		s.leaves = append(s.leaves, leaf{first: first, page: uint32(e.child), lost: e.child < 2 || e.child >= s.pages()})
	}
}

// soundBranch reports whether p is a branch whose keys start at first and rise
// from those of the leaves listed so far.
func (s *Snapshot) soundBranch(p page, first revision) bool {
	if p.data == nil || p.kind() != branchPage || p.count() == 0 || !p.sound() {
		return false
	}
	var previous revision
	if len(s.leaves) > 0 {
		previous = s.leaves[len(s.leaves)-1].first
	}
	for e := range p.elements() {
		at, ok := parseRevision(e.key())
		if !ok || at.compare(previous) <= 0 {
			return false
		}
		previous = at
	}
	return startsAt(p, first)
}

func startsAt(p page, first revision) bool {
	at, _ := parseRevision(p.element(0).key())
	return first == revision{} || at == first
}

// leafPage returns l's page if it is the one that its branch promised.
func (s *Snapshot) leafPage(l leaf) (page, bool) {
	p, ok := s.only, true
	if l.page != 0 {
		p, ok = s.page(uint64(l.page))
	}
	return p, !l.lost && ok && p.kind() == leafPage && startsAt(p, l.first) && p.count() == p.tableLength() && p.sound()
}

func (s *Snapshot) readSpan(root uint64) {
	bucket, _, _ := s.find(s.treeRoot(root), "meta", 0)
	if p, ok := s.bucketRoot(bucket); ok {
		// A compaction that was scheduled may have begun to remove revisions.
		for _, name := range [...]string{"finishedCompactRev", "scheduledCompactRev"} {
			e, _, _ := s.find(p, name, 0)
			if at, ok := parseRevision(e.value()); ok {
				s.Compacted = max(s.Compacted, at.main)
			}
		}
	}
	s.Newest = s.Compacted
	for _, l := range slices.Backward(s.leaves) {
		if p, ok := s.leafPage(l); ok && p.count() > 0 {
			var r record.Record
			if decodeElement(p.element(p.count()-1), &r) {
				s.Newest = max(s.Newest, r.Revision)
				return
			}
		}
	}
}

func decodeElement(e element, r *record.Record) bool {
	return Entry(e.data).Decode(r) && (e.keySize == revisionSize && !r.Deleted || e.keySize == revisionSize+1 && r.Deleted)
}

// A Batch is a run of leaves that lie near each other in the file.
type Batch struct {
	leaves []place
	Bytes  int // its share of the file
}

// A place is a leaf's page and then its position in the tree, as one number that sorts quickly.
type place uint64

func (p place) page() int { return int(p >> 32) }
func (p place) leaf() int { return int(uint32(p)) }

// Batches divides the live entries in the order of the file, which read-ahead
// rewards when the file is not in the page cache.
func (s *Snapshot) Batches() iter.Seq[Batch] {
	order := make([]place, len(s.leaves))
	for i, l := range s.leaves {
		order[i] = place(l.page)<<32 | place(i)
	}
	slices.Sort(order)
	return func(yield func(Batch) bool) {
		done := 0
		for leaves := range slices.Chunk(order, 128) {
			end := min(len(s.data), leaves[len(leaves)-1].page()*s.pageSize)
			if !yield(Batch{leaves, end - done}) {
				return
			}
			done = end
		}
	}
}

// Read visits the entries of b, decoding each into r.
func (s *Snapshot) Read(b Batch, r *record.Record, visit Visitor) {
	for at, place := range b.leaves {
		l := &s.leaves[place.leaf()]
		if at+2 < len(b.leaves) { // the next leaf ends where the one after it starts, if not before
			offset := func(at int) int { return min(b.leaves[at].page()*s.pageSize, len(s.data)) }
			spool.Warm(s.data[offset(at+1):offset(at+2)])
		}
		p, ok := s.leafPage(*l)
		if !ok {
			l.lost = true
			continue
		}
		for e := range p.elements() {
			if decodeElement(e, r) {
				visit(r, e.offset, len(e.data))
			} else {
				s.malformed.Add(1)
			}
		}
	}
}

func (s *Snapshot) lostLeaves() (n int) {
	for _, l := range s.leaves {
		if l.lost {
			n++
		}
	}
	return n
}

// Damage tells what was wrong with the file. With none, every live key was read.
func (s *Snapshot) Damage() []record.Note {
	if n := s.lostLeaves(); n > 0 {
		s.fault("damaged-page", n, "pages of the database are damaged; what the others hold was salvaged, and may be incomplete or out of date")
	}
	if n := s.malformed.Load(); n > 0 {
		s.fault("damaged-record", int(n), "records of the database are damaged, and were left out")
	}
	return s.faults
}
