// Package report holds what the scanner hands to the exporters and the TUI:
// the findings of a scan with its coverage, the story of one finding, and the
// changes of a replay. It is plain data, and says nothing of how it was found.
//
// Text in it comes from evidence as it stands, so whoever prints it must escape
// it for the medium. Values in it are already masked as the caller asked.
package report

import (
	"slices"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A Report is the result of scanning one cluster's evidence.
type Report struct {
	Cluster  string            `json:"cluster,omitempty"`
	Findings []finding.Finding `json:"findings"` // worst first
	Coverage Coverage          `json:"coverage"`
	Rules    []Rule            `json:"-"` // every rule, whether or not it found anything
}

// A Rule is the help text of one rule.
type Rule struct {
	Name    string
	Summary string // one sentence
	Doc     string // Markdown
}

// Coverage says what a scan read and what it could not see.
type Coverage struct {
	Inputs []Input `json:"inputs"`
	// Objects counts the objects whose content the evidence shows.
	Objects int64 `json:"objects"`
	// Judged counts the objects that passed the screen.
	Judged int64  `json:"judged"`
	Notes  []Note `json:"notes"`
	// Activity counts the logged writes in equal spans of time, oldest first.
	// It is empty without an audit log, since etcd records no time.
	Activity []Span `json:"-"`
}

// Incomplete reports whether evidence was damaged, stayed closed or showed no object.
func (c *Coverage) Incomplete() bool {
	return slices.ContainsFunc(c.Notes, func(n Note) bool { return n.Incomplete })
}

// An Input is one file, archive member or live server that was read.
type Input struct {
	File    string `json:"file"`
	Format  string `json:"format"` // "etcd snapshot", "audit log", "manifests", ...
	Bytes   int64  `json:"bytes"`
	Records int64  `json:"records"`

	// Of a database.
	Checksum  string `json:"checksum,omitempty"`  // verified, mismatch, absent or skipped
	Revision  int64  `json:"revision,omitempty"`  // its newest
	Compacted int64  `json:"compacted,omitempty"` // history before this revision is gone

	// Of an audit log: its span, and its completed writes by audit level.
	From                  time.Time `json:"from,omitzero"`
	To                    time.Time `json:"to,omitzero"`
	MetadataWrites        int64     `json:"metadata_writes,omitempty"`
	RequestWrites         int64     `json:"request_writes,omitempty"`
	RequestResponseWrites int64     `json:"request_response_writes,omitempty"`
}

// A Note is one blind spot.
type Note struct {
	Topic      string `json:"topic"` // a short stable name, such as "encrypted"
	Text       string `json:"text"`  // a sentence that stands alone, count included
	Count      int64  `json:"count"`
	File       string `json:"file,omitempty"` // the first place where it happened
	Line       int64  `json:"line,omitempty"`
	Incomplete bool   `json:"incomplete"` // it makes the exit code 3
}

// A Span is one bar of the histogram of writes.
type Span struct {
	From, To time.Time
	Writes   int64
}

// Progress is how far a scan has got.
type Progress struct {
	Step     string  // "reading", "screening" or "judging"
	Fraction float64 // of the whole scan, from 0 to 1
}
