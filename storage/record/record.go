// Package record holds what every reader of evidence yields: raw records, the
// means to fetch them again, and an account of each input.
package record

// Form says what a record's data is.
type Form uint8

const (
	// Revision is one value that etcd (or kine) held under a key.
	Revision Form = iota + 1
	// Event is one audit event, as a JSON object with the native field names.
	Event
	// Object is one object of a dump or a manifest, as JSON.
	Object
)

// A Record is one piece of evidence, not yet decoded. Its slices are read-only.
type Record struct {
	Form     Form
	Location Location
	Data     []byte

	// The rest is set for a Revision only.
	Key       []byte
	Revision  int64 // the write that stored Data, or that deleted the key
	Created   int64 // the write that created the key; 0 if unknown
	Version   int64 // counts the key's writes from 1, so a jump is a gap; 0 if unknown
	Deleted   bool  // a tombstone: there is no Data
	Settled   bool  // older than the snapshot's compaction, so most likely its key's only revision
	Recovered bool  // read from a free page, so never the live value
}

// A Location finds a record again. It holds no pointer, so that an index of
// millions costs the garbage collector nothing. Only Input has a meaning
// outside storage.
type Location struct {
	Input  uint32 // an index into the evidence's inputs
	Length uint32
	Offset int64
}

// A Place says where a record is, for people.
type Place struct {
	File string // a member of an archive is archive.zip!member
	Line int64  // from 1; 0 in a database
}
