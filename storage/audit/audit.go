// Package audit finds audit events in text, however they were exported, and the
// objects of dumps and manifests.
//
// [Detect] tells a text's layout, [Split] cuts it into chunks that can be read
// on their own, and a [Reader] reads each. There is no parser for each vendor,
// but one rule: skip a line's prefix, and descend through objects, arrays and
// strings of JSON to whatever is an event. Only GKE's entries and AKS's tables
// name their fields differently, and are rewritten.
package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

const (
	// ChunkSize is the usual size of a chunk, and of the head that tells a layout.
	ChunkSize = 256 << 10
	// MaxRecord is the size of the longest line, event or object.
	MaxRecord = 128 << 20
	// maxEnvelopes is how many objects, arrays and strings may surround a record.
	maxEnvelopes = 32
)

// Why a text is not read.
var (
	ErrLegacy    = errors.New("an audit log in the legacy text format, which records no objects; run kube-apiserver with --audit-log-format=json")
	ErrTooLong   = fmt.Errorf("a line or record is longer than the limit of %d MiB", MaxRecord>>20)
	ErrTooDeep   = fmt.Errorf("JSON is nested more than %d deep around its records", maxEnvelopes)
	ErrUnrelated = errors.New("not an etcd snapshot, an audit log or Kubernetes objects")
)

// A Layout is how a text divides into records.
type Layout uint8

// The layouts.
const (
	Lines Layout = iota + 1 // each line stands alone
	JSON                    // values that span lines, or share one
	CSV
	YAML
)

// A Chunk is a part of a text that holds whole records.
type Chunk struct {
	Text []byte

	layout Layout
	last   bool    // Lines: the text ends here
	pieces []piece // JSON
	table  *table  // CSV
}

// A Position is a line of a chunk: Lines below the one that holds Offset.
type Position struct{ Offset, Lines int }

// Found is a record in a chunk.
type Found struct {
	Position
	// Length is that of the text at Offset which is Data, or is a JSON string
	// that [Unquote] turns into Data. It is 0 if Data was made in another way.
	Length int
	Form   record.Form
	Data   []byte // valid during the call
}

// A Sink takes what a Reader finds.
type Sink interface {
	Record(Found)
	Note(record.Note, Position)
}

// Unquote returns the record that a JSON string holds, in new memory.
func Unquote(quoted []byte) []byte {
	return bytes.TrimSpace(jsonwalk.AppendUnquoted(make([]byte, 0, len(quoted)), jsonwalk.View(quoted)))
}

// Split cuts a whole text into chunks that follow each other without a gap.
func Split(ctx context.Context, layout Layout, text []byte) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		emit := func(c Chunk) bool { return yield(c, nil) }
		var err error
		switch layout {
		case Lines:
			err = splitLines(text, emit)
		case JSON:
			err = splitJSON(ctx, text, emit)
		case CSV:
			splitCSV(text, emit)
		case YAML:
			splitYAML(text, emit)
		}
		if err != nil {
			yield(Chunk{}, err)
		}
	}
}

// A Reader reads chunks, one at a time. The zero value is ready.
type Reader struct {
	// Newlines counts those of the chunk that was read last.
	Newlines int

	sink  Sink
	found int   // records so far
	err   error // the first limit that was broken

	// Memory that is reused from record to record.
	unquoted  [maxEnvelopes + 1][]byte
	rewritten []byte
	joined    [2][]byte // fragments of stdout and stderr
	cells     []byte
}

// Read gives sink the records of c, and notes on what it cannot read. It fails
// only at a limit.
func (r *Reader) Read(c Chunk, sink Sink) error {
	r.sink, r.err, r.Newlines = sink, nil, 0
	if c.layout != Lines { // which counts as it goes
		r.Newlines = bytes.Count(c.Text, []byte{'\n'})
	}
	switch text := jsonwalk.View(c.Text); c.layout {
	case Lines:
		r.readLines(text, c.last)
	case JSON:
		r.readPieces(text, c.pieces)
	case CSV:
		r.readRows(text, c.table)
	case YAML:
		r.readDocuments(c.Text)
	}
	return r.err
}

var (
	tornRecord     = record.Note{Topic: "torn-record", Text: "a line or record is cut short or is not JSON, and was left out", Damage: true}
	unfinishedLine = record.Note{Topic: "unfinished-line", Text: "the last line is still being written, and was left out"}
	headlessObject = record.Note{Topic: "bad-manifest", Text: "a manifest lacks its apiVersion, kind or metadata, and was left out", Damage: true}
	unrelatedLine  = record.Note{Topic: "unrelated-line", Text: "a line holds no audit event"}
)
