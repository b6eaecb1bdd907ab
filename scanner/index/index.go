// Package index reads all the evidence once, on all cores, and keeps a few
// words for each record that tells of a write: whose it is, where it is, and a
// digest of what it shows. Everything else is fetched again when it is needed.
package index

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lacuna-k8s/lacuna/storage"
)

// An Index finds the records of any object. It is safe for concurrent use.
type Index struct {
	*storage.Evidence
	Tally
	Workers int

	// The entries are sorted by key. Keys are hashes, so their top bits cut them into small, even buckets.
	entries  []Entry
	buckets  []int // where each starts, and where the last ends
	shift    int
	children func() [][]link
}

// bucketSize is about how many entries a bucket has.
const bucketSize = 4

type link struct{ owner, child Key }

// gather sorts what the readers kept. It is a counting sort into buckets, then a sort of each.
func (x *Index) gather(ctx context.Context, readers []*reader) error {
	total := 0
	for _, r := range readers {
		x.merge(&r.Tally)
		total += r.kept
	}
	width := bits.Len(uint(total / bucketSize))
	x.entries, x.buckets, x.shift, x.children = make([]Entry, total), make([]int, 1<<width+1), 64-width, sync.OnceValue(x.links)
	next := make([][]int32, len(readers)) // first how many entries a reader has for a bucket, then where its next one goes
	err := x.Parallel(ctx, len(readers), func(_, i int) error {
		next[i] = make([]int32, 1<<width)
		readers[i].each(func(e *Entry) { next[i][e.Key>>x.shift]++ })
		return nil
	})
	if err != nil {
		return err
	}
	for bucket := range 1 << width {
		at := x.buckets[bucket]
		for i := range next {
			next[i][bucket], at = int32(at), at+int(next[i][bucket])
		}
		x.buckets[bucket+1] = at
	}
	err = x.Parallel(ctx, len(readers), func(_, i int) error {
		readers[i].each(func(e *Entry) {
			at := &next[i][e.Key>>x.shift]
			x.entries[*at] = *e
			*at++
		})
		readers[i].blocks = nil
		return nil
	})
	return cmp.Or(err, x.eachBucket(ctx, nil, func(_ int, bucket []Entry) error {
		sort.Sort(byObject(bucket))
		return nil
	}))
}

// eachBucket visits the buckets from the index's workers.
func (x *Index) eachBucket(ctx context.Context, progress func(float64), visit func(worker int, bucket []Entry) error) error {
	count := len(x.buckets) - 1
	tasks := min(count, 1024)
	return x.Parallel(ctx, tasks, func(worker, task int) error {
		if progress != nil {
			progress(float64(task) / float64(tasks))
		}
		for bucket := task * count / tasks; bucket < (task+1)*count/tasks; bucket++ {
			if err := visit(worker, x.entries[x.buckets[bucket]:x.buckets[bucket+1]]); err != nil {
				return err
			}
		}
		return nil
	})
}

// byObject sorts in place by index, which spares copying entries into a comparison.
type byObject []Entry

func (s byObject) Len() int      { return len(s) }
func (s byObject) Swap(i, j int) { s[i], s[j] = s[j], s[i] }
func (s byObject) Less(i, j int) bool {
	a, b := &s[i], &s[j]
	return a.Key < b.Key || a.Key == b.Key && (a.Revision < b.Revision || a.Revision == b.Revision && a.Received < b.Received)
}

// Parallel calls task for 0 to n-1, in about that order, from the index's workers.
func (x *Index) Parallel(ctx context.Context, n int, task func(worker, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	over, end := context.WithCancel(ctx)
	defer end()
	var next atomic.Int64
	for worker := range min(x.Workers, n) {
		group.Go(func() (err error) {
			defer end()
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("a bug in lacuna stopped the work; please report it: %v", cause)
				}
			}()
			x.GiveWay(worker, over.Done())
			return cmp.Or(storage.Guard(func() {
				for i := int(next.Add(1) - 1); i < n && err == nil; i = int(next.Add(1) - 1) {
					if err = ctx.Err(); err == nil {
						err = task(worker, i)
					}
				}
			}), err)
		})
	}
	return group.Wait()
}

// Each visits every object from the index's workers. Progress, if set, is told the fraction done.
func (x *Index) Each(ctx context.Context, progress func(float64), visit func(worker int, o Object) error) error {
	return x.eachBucket(ctx, progress, func(worker int, rest []Entry) error {
		for len(rest) > 0 {
			object := first(rest)
			if err := visit(worker, object); err != nil {
				return err
			}
			rest = rest[len(object):]
		}
		return nil
	})
}

func first(entries []Entry) Object {
	n := 1
	for n < len(entries) && entries[n].Key == entries[0].Key {
		n++
	}
	return entries[:n:n]
}

// Len returns the number of entries.
func (x *Index) Len() int { return len(x.entries) }

// Newest returns the highest revision of any record, or 0.
func (x *Index) Newest() (revision int64) {
	for i := range x.entries {
		revision = max(revision, x.entries[i].Revision)
	}
	return revision
}

// Lookup returns the entries of a name, or nil.
func (x *Index) Lookup(key Key) Object {
	bucket := x.entries[x.buckets[key>>x.shift]:x.buckets[key>>x.shift+1]]
	start := sort.Search(len(bucket), func(i int) bool { return bucket[i].Key >= key })
	end := start + sort.Search(len(bucket)-start, func(i int) bool { return bucket[start+i].Key > key })
	if start == end {
		return nil
	}
	return bucket[start:end:end]
}

// links returns who controls whom, in runs that are each sorted. Whoever asks first keeps the other workers waiting, so all cores help.
func (x *Index) links() [][]link {
	runs := make([][]link, x.Workers)
	// Nothing here can fail, and it is over in moments.
	_ = x.Parallel(context.Background(), len(runs), func(_, run int) error {
		var links []link
		for i := run * len(x.entries) / len(runs); i < (run+1)*len(x.entries)/len(runs); i++ {
			if l := (link{x.entries[i].Owner, x.entries[i].Key}); l.owner != 0 && (len(links) == 0 || links[len(links)-1] != l) {
				links = append(links, l)
			}
		}
		slices.SortFunc(links, func(a, b link) int { return cmp.Compare(a.owner, b.owner) })
		runs[run] = links
		return nil
	})
	return runs
}

// Children returns the names that an object has ever controlled.
func (x *Index) Children(owner Key) (children []Key) {
	for _, links := range x.children() {
		for i := sort.Search(len(links), func(i int) bool { return links[i].owner >= owner }); i < len(links) && links[i].owner == owner; i++ {
			children = append(children, links[i].child)
		}
	}
	slices.Sort(children)
	return slices.Compact(children)
}
