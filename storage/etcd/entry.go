// Package etcd reads the key space of a cluster from a bbolt file (a snapshot,
// or a member's db), from a kine SQLite file, or from a running server. All
// three yield an [Entry] for each revision of each key.
//
// The bbolt pages are read here, and not through bbolt's cursor, which trusts
// the file: on a damaged one it crashes, loops or silently skips records, and
// it cannot reach free pages. The tests hold this reader to bbolt's answers.
package etcd

import (
	"cmp"
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

// An Entry is one revision as etcd lays it out in a page: 8 bytes of revision,
// '_', 8 bytes of sub-revision, 't' for a tombstone, then an mvccpb.KeyValue.
type Entry []byte

const (
	revisionSize  = 17
	tombstoneMark = 't'
)

// The fields of mvccpb.KeyValue. Its own Unmarshal copies the key and value.
const (
	fieldKey protowire.Number = iota + 1
	fieldCreated
	fieldRevision
	fieldVersion
	fieldValue
)

// Decode fills r with slices of e, and reports whether e is well formed.
func (e Entry) Decode(r *record.Record) bool {
	at, ok := parseRevision(e)
	if !ok || len(e) == revisionSize {
		return false
	}
	*r = record.Record{Form: record.Revision, Revision: at.main, Deleted: e[revisionSize] == tombstoneMark}
	rest := e[revisionSize:]
	if r.Deleted {
		rest = rest[1:]
	}
	var modified int64
	for len(rest) > 0 {
		field, wire, n := protowire.ConsumeTag(rest)
		if n < 0 {
			return false
		}
		rest = rest[n:]
		var number uint64
		var data []byte
		switch wire {
		case protowire.VarintType:
			number, n = protowire.ConsumeVarint(rest)
		case protowire.BytesType:
			data, n = protowire.ConsumeBytes(rest)
		default:
			return false
		}
		if n < 0 {
			return false
		}
		rest = rest[n:]
		switch field {
		case fieldKey:
			r.Key = data
		case fieldCreated:
			r.Created = int64(number)
		case fieldRevision:
			modified = int64(number)
		case fieldVersion:
			r.Version = int64(number)
		case fieldValue:
			r.Data = data
		}
	}
	return len(r.Key) > 0 && (r.Deleted || modified == r.Revision)
}

// appendEntry is the inverse of Decode.
func appendEntry(e Entry, r *record.Record) Entry {
	e = append(binary.BigEndian.AppendUint64(e, uint64(r.Revision)), '_')
	e = binary.BigEndian.AppendUint64(e, 0)
	if r.Deleted {
		e = append(e, tombstoneMark)
	}
	e = protowire.AppendBytes(protowire.AppendTag(e, fieldKey, protowire.BytesType), r.Key)
	if r.Deleted {
		return e
	}
	for i, number := range [...]int64{r.Created, r.Revision, r.Version} {
		e = protowire.AppendTag(e, fieldCreated+protowire.Number(i), protowire.VarintType)
		e = protowire.AppendVarint(e, uint64(number))
	}
	return protowire.AppendBytes(protowire.AppendTag(e, fieldValue, protowire.BytesType), r.Data)
}

// A revision orders entries: sub counts the changes of one transaction.
type revision struct{ main, sub int64 }

func parseRevision(key []byte) (revision, bool) {
	if len(key) < revisionSize || key[8] != '_' {
		return revision{}, false
	}
	r := revision{int64(binary.BigEndian.Uint64(key)), int64(binary.BigEndian.Uint64(key[9:]))}
	return r, r.main > 0 && r.sub >= 0
}

func (r revision) compare(other revision) int {
	return cmp.Or(cmp.Compare(r.main, other.main), cmp.Compare(r.sub, other.sub))
}

// A Span is the stretch of history that a database holds.
type Span struct {
	Compacted int64 // history before this revision is gone; 0 if never compacted
	Newest    int64
}
