package etcd

import (
	"context"
	"slices"
	"sort"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

// Leftovers visits, once each, the entries that lie in pages which the tree
// does not reach. Those that the tree may have held before it was damaged stand
// in for what was lost. The rest were compacted away: they are visited only if
// compacted is set, and are marked as recovered.
func (s *Snapshot) Leftovers(ctx context.Context, compacted bool, r *record.Record, visit Visitor) error {
	if !compacted && s.lostLeaves() == 0 {
		return nil
	}
	live := make([]bool, s.pages())
	for _, l := range s.leaves {
		if !l.lost {
			live[l.page] = true
		}
	}
	seen := map[revision]struct{}{}
	for n := uint64(2); n < s.pages(); n++ {
		if n%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if live[n] {
			// Step over the overflow, where a value might pose as a page.
			p, _ := s.page(n)
			last := p.element(p.count() - 1)
			n = max(n, uint64(max(0, last.offset+len(last.data)-1)/s.pageSize))
			continue
		}
		p, ok := s.strayLeaf(n)
		if !ok {
			continue
		}
		end := 0
		for i := range min(max(p.count(), p.tableLength()), len(p.data)/elementSize) {
			e := p.element(i)
			if e.offset < end || !decodeElement(e, r) {
				continue
			}
			end = e.offset + len(e.data)
			at, _ := parseRevision(e.key())
			held, lost := s.lookUp(at)
			if _, again := seen[at]; again || held || !lost && !compacted {
				continue
			}
			seen[at] = struct{}{}
			if r.Recovered = !lost; lost {
				s.Newest = max(s.Newest, r.Revision)
			}
			visit(r, e.offset, len(e.data))
		}
	}
	return nil
}

// strayLeaf returns leaf n without any overflow that a later page has reused.
func (s *Snapshot) strayLeaf(n uint64) (page, bool) {
	p, ok := s.page(n)
	if !ok || p.kind() != leafPage {
		return page{}, false
	}
	for i := 1; i*s.pageSize < len(p.data); i++ {
		if _, reused := s.page(n + uint64(i)); reused {
			p.data = p.data[:i*s.pageSize]
		}
	}
	return p, true
}

// lookUp reports whether the tree holds a revision, or has lost the leaf that would.
func (s *Snapshot) lookUp(at revision) (held, lost bool) {
	i, exact := slices.BinarySearchFunc(s.leaves, at, func(l leaf, at revision) int { return l.first.compare(at) })
	if !exact {
		i--
	}
	if i < 0 {
		return false, false
	}
	l := s.leaves[i]
	if l.lost {
		return false, true
	}
	p := s.only
	if l.page != 0 {
		p, _ = s.page(uint64(l.page))
	}
	_, held = sort.Find(p.count(), func(i int) int {
		other, _ := parseRevision(p.element(i).key())
		return at.compare(other)
	})
	return held, false
}

// holdsEntries tells an etcd file whose bucket names are damaged from another
// program's bbolt file.
func (s *Snapshot) holdsEntries() bool {
	var r record.Record
	for n := range s.pages() {
		if p, ok := s.page(n); ok && p.kind() == leafPage && decodeElement(p.element(0), &r) {
			return true
		}
	}
	return false
}
