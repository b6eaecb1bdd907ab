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
	if len(rest) >= 2 && rest[0]|rest[1] < 0x80 { // the usual records: a short string, or a small number
		switch number, wireType, value := uint64(rest[0]>>3), protowire.Type(rest[0]&7), int(rest[1]); {
		case wireType == protowire.BytesType && value+2 <= len(rest):
			w.Number, w.Bytes, w.Varint, w.Rest = number, rest[2:value+2], 0, rest[value+2:]
			return true
		case wireType == protowire.VarintType && number != 0:
			w.Number, w.Bytes, w.Varint, w.Rest = number, "", uint64(value), rest[2:]
			return true
		}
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

// skipRepeats passes the records after the current one that have its number.
func (w *Wire) skipRepeats() {
	for {
		if tag, _ := protowire.ConsumeVarint(jsonwalk.Bytes(w.Rest)); tag>>3 != w.Number || !w.Next() {
			return
		}
	}
}

// BytesOf returns the payload of a message's record of a number, or "".
func BytesOf(message string, number uint64) string {
	w := Wire{Rest: message}
	for w.Next() {
		if w.Number == number {
			return w.Bytes
		}
	}
	return ""
}

func varintOf(message string, number uint64) uint64 {
	w := Wire{Rest: message}
	for w.Next() {
		if w.Number == number {
			return w.Varint
		}
	}
	return 0
}
