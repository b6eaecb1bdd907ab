// Package index reads all the evidence once, on all cores, and keeps a few
// words for each record that tells of a write: whose it is, where it is, and a
// digest of what it shows. Everything else is fetched again when it is needed.
package index

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/storage"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// A Key stands for the name of an object. It differs from run to run, so it must not decide any order that users see.
type Key uint64

var seed = maphash.MakeSeed()

func mix(hash uint64, text string) uint64 {
	return hash*0x9E3779B97F4A7C15 + maphash.String(seed, text)
}

// KeyOf returns the key of a name.
func KeyOf(ref decode.Ref) Key {
	return Key(mix(mix(uint64(ResourceOf(ref)), ref.Namespace), ref.Name))
}

// A Resource stands for a group and a plural, as a Key does for a name.
type Resource uint64

// ResourceOf returns the resource of a name.
func ResourceOf(ref decode.Ref) Resource { return Resource(mix(mix(0, ref.Group), ref.Resource)) }

// An Entry is what is kept of one record.
type Entry struct {
	Key      Key
	Owner    Key // its controller, or 0
	Resource Resource
	Location record.Location
	Revision int64
	Base     int64  // the revision that an update started from
	Received int64  // in microseconds since 1970
	Took     uint32 // microseconds
	// Digest covers the object but for its status and the server's bookkeeping. It is 0 if it was not taken.
	Digest uint32
	UID    uint32 // a hash, or 0
	Flags  Flags
}

// Flags are facts about a record.
type Flags uint16

// The flags.
const (
	Logged   Flags = 1 << iota // an audit event
	Stored                     // an etcd revision that is not recovered
	Shows                      // it holds the object
	Sends                      // it holds the body of an accepted write to the object itself
	Replays                    // it is accepted, and its result has to be worked out from its request
	Accepted                   // a logged write that the server took
	Invalid                    // a write that the server refused for its content
	Pending                    // a patch, logged before its outcome
	Copy                       // a workload made the object from its template
	Churn                      // an Event or a Lease that no manifest declares
	Deleted                    // a tombstone
)

// An Object is the entries of one name, by revision and then by time.
type Object []Entry

// Any reports whether some entry has one of the flags.
func (o Object) Any(flags Flags) bool {
	for i := range o {
		if o[i].Flags&flags != 0 {
			return true
		}
	}
	return false
}

// An Index finds the records of any object. It is safe for concurrent use.
type Index struct {
	*storage.Evidence
	Tally
	Workers int

	shards   [shardCount][]Entry
	children func() []link
}

const shardCount = 256

func (k Key) shard() int { return int(k >> 56) }

type link struct{ owner, child Key }

// gather sorts what the readers kept into shards.
func (x *Index) gather(ctx context.Context, readers []*reader) error {
	var sizes [shardCount]int
	for _, r := range readers {
		x.merge(&r.Tally)
		for shard, size := range r.sizes {
			sizes[shard] += size
		}
	}
	for shard, size := range sizes {
		x.shards[shard] = make([]Entry, 0, size)
	}
	for _, r := range readers {
		for i, block := range r.blocks {
			for j := range block {
				shard := &x.shards[block[j].Key.shard()]
				*shard = append(*shard, block[j])
			}
			r.blocks[i] = nil
		}
	}
	x.children = sync.OnceValue(x.links)
	return x.Parallel(ctx, shardCount, func(_, shard int) error {
		sort.Sort(byObject(x.shards[shard]))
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
	var next atomic.Int64
	for worker := range min(x.Workers, n) {
		group.Go(func() (err error) {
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
	return x.Parallel(ctx, shardCount, func(worker, shard int) error {
		if progress != nil {
			progress(float64(shard) / shardCount)
		}
		for rest := x.shards[shard]; len(rest) > 0; {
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

// Lookup returns the entries of a name, or nil.
func (x *Index) Lookup(key Key) Object {
	shard := x.shards[key.shard()]
	start := sort.Search(len(shard), func(i int) bool { return shard[i].Key >= key })
	end := start + sort.Search(len(shard)-start, func(i int) bool { return shard[start+i].Key > key })
	if start == end {
		return nil
	}
	return shard[start:end:end]
}

func (x *Index) links() (links []link) {
	for _, shard := range x.shards {
		for i := range shard {
			if l := (link{shard[i].Owner, shard[i].Key}); l.owner != 0 && (len(links) == 0 || links[len(links)-1] != l) {
				links = append(links, l)
			}
		}
	}
	slices.SortFunc(links, func(a, b link) int { return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(a.child, b.child)) })
	return slices.Compact(links)
}

// Children returns the names that an object has ever controlled.
func (x *Index) Children(owner Key) (children []Key) {
	links := x.children()
	for i := sort.Search(len(links), func(i int) bool { return links[i].owner >= owner }); i < len(links) && links[i].owner == owner; i++ {
		children = append(children, links[i].child)
	}
	return children
}
