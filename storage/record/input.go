package record

// An Input is the account of one file, archive member or live server.
type Input struct {
	Name   string
	Form   Form   // 0 for a file that is not evidence
	Format string // for people: "etcd snapshot", "kine database", "audit log", "manifests"
	Bytes  int64  // after decompression

	// The rest is set for a database only.
	Checksum  Checksum
	Revision  int64 // the newest revision that it holds
	Compacted int64 // history before this revision is gone; 0 if never compacted
	Whole     bool  // every live key was read, so an absent key is a deleted one
}

// Checksum is the verdict on a snapshot's trailing SHA-256.
type Checksum string

// The verdicts.
const (
	Verified Checksum = "verified"
	Mismatch Checksum = "mismatch"
	Absent   Checksum = "absent" // a copied member/snap/db has none
	Skipped  Checksum = "skipped"
)

// A Note tells of something that was not read. It never quotes the evidence.
type Note struct {
	Place  Place  // the first place where it happened
	Topic  string // a short stable name, such as "torn-line"
	Text   string // the cause, and what to do about it
	Count  int64
	Damage bool // evidence was lost, as opposed to harmlessly passed over
}
