package index

import (
	"hash/maphash"

	"github.com/lacuna-k8s/lacuna/decode"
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
