package tree

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// A Wire reads the records of a protobuf message in turn.
type Wire struct {
	Rest   string // what follows the current record
	Number uint64
	Bytes  string // the payload of a length-delimited record
	Varint uint64 // the value of a varint record
	Failed bool
}

// Next reads a record. It returns false at the end, or at a malformed record.
func (w *Wire) Next() bool {
	rest := w.Rest
	if len(rest) >= 2 && rest[0] < 0x80 && rest[0]&7 == byte(protowire.BytesType) && rest[1] < 0x80 && int(rest[1])+2 <= len(rest) {
		end := int(rest[1]) + 2 // the usual record: a short string
		w.Number, w.Bytes, w.Varint, w.Rest = uint64(rest[0]>>3), rest[2:end], 0, rest[end:]
		return true
	}
	return rest != "" && w.nextAny()
}

func (w *Wire) nextAny() bool {
	data := jsonwalk.Bytes(w.Rest)
	number, wireType, tagSize := protowire.ConsumeTag(data)
	size := -1
	w.Number, w.Bytes, w.Varint = uint64(number), "", 0
	switch {
	case tagSize < 0:
	case wireType == protowire.BytesType:
		var payload []byte
		payload, size = protowire.ConsumeBytes(data[tagSize:])
		w.Bytes = jsonwalk.View(payload)
	case wireType == protowire.VarintType:
		w.Varint, size = protowire.ConsumeVarint(data[tagSize:])
	default:
		size = protowire.ConsumeFieldValue(number, wireType, data[tagSize:])
	}
	if size < 0 {
		w.Rest, w.Failed = "", true
		return false
	}
	w.Rest = w.Rest[tagSize+size:]
	return true
}

// Record returns a message's last record of a number. It is empty if there is none.
func Record(message string, number uint64) (found Wire) {
	for w := (Wire{Rest: message}); w.Next(); {
		if w.Number == number {
			found = w
		}
	}
	return found
}
