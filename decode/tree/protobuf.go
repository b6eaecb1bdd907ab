package tree

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// Protobuf returns the tree of a stored object, as the API server would show
// it in JSON. Protobuf keeps the apiVersion and the kind outside the message.
func (r *Reader) Protobuf(apiVersion, kind, message string, t *schema.Type) *Node {
	stack := r.stackInPlace()
	r.pushString("apiVersion", apiVersion)
	r.pushString("kind", kind)
	known := r.pushFields(message, t)
	children := r.settle(0)
	r.stack = stack
	n := r.push("")
	if n.kind, n.text, n.encoding, n.children = Object, message, protoValue, children; !known {
		n.schema = partial
	}
	return r.pop()
}

func (r *Reader) pushString(name, text string) *Node {
	n := r.push(name)
	n.kind, n.text = String, text
	return n
}

func (r *Reader) decodeProtobuf(n *Node) {
	if n.kind < Object {
		n.text, n.encoding = r.format(n.text, n.schema.Shape), plain
		return
	}
	stack := r.stackInPlace()
	switch n.schema.Shape {
	case schema.Struct:
		if !r.pushFields(n.text, n.schema) {
			n.schema = partial
		}
	case schema.List:
		w := Wire{Rest: n.text}
		for w.Next() {
			r.pushValue("", &w, n.schema.Elem)
		}
		r.check(&w)
	case schema.Map:
		w := Wire{Rest: n.text}
		for w.Next() {
			pair := Wire{Rest: w.Bytes}
			pair.Next()
			key := pair.Bytes
			if !pair.Next() { // nil bytes are left out
				pair.Bytes = ""
			}
			r.check(&pair)
			r.pushValue(key, &pair, n.schema.Elem)
		}
	}
	n.children = r.settle(0)
	r.stack = stack
}

func (r *Reader) check(w *Wire) {
	if w.Failed {
		r.fail(ErrProtobuf)
	}
}

// pushFields puts a message's fields on the stack, and reports whether the schema knew them all.
func (r *Reader) pushFields(message string, t *schema.Type) (known bool) {
	known = true
	mark := len(r.stack)
	w := Wire{Rest: message}
	for start := message; w.Next(); start = w.Rest {
		switch f := t.Numbered(w.Number); {
		case f == nil:
			// Protobuf writes even unset fields, such as the long empty metadata.clusterName.
			known = known && w.Bytes == "" && w.Varint == 0
		case f.Name == "":
			known = r.pushFields(w.Bytes, f.Type) && known
		case f.Type.Shape == schema.Map || f.Type.Shape == schema.List && !f.Type.Wrapped:
			w.skipRepeats()
			n := r.push(f.Name)
			n.kind, n.text, n.encoding, n.schema, n.reader = Array, start[:len(start)-len(w.Rest)], protoRun, f.Type, r
			if f.Type.Shape == schema.Map {
				n.kind = Object
			}
		case f.OmitEmpty && !f.Pointer && w.Bytes == "" && w.Varint == 0:
		default:
			r.pushValue(f.Name, &w, f.Type)
		}
	}
	r.check(&w)
	for _, name := range t.NullWhenUnset {
		if (&Node{kind: Object, children: r.stack[mark:]}).Get(name) == nil {
			r.stack = append(r.stack, Node{Name: name, kind: Null, text: "null"})
		}
	}
	r.Partial = r.Partial || !known
	return known
}

func (r *Reader) pushValue(name string, w *Wire, t *schema.Type) {
	n := r.pushString(name, w.Bytes)
	switch t.Shape {
	case schema.String:
	case schema.Struct:
		n.kind, n.encoding, n.schema, n.reader = Object, protoValue, t, r
	case schema.List:
		n.kind, n.encoding, n.schema, n.reader = Array, protoValue, t, r
	case schema.Bool:
		n.kind, n.text = Bool, strconv.FormatBool(w.Varint != 0)
	case schema.Int:
		n.kind, n.text = Number, r.integer(w.Varint)
	case schema.Quantity:
		n.text = BytesOf(w.Bytes, 1)
	case schema.IntOrString:
		if n.text = BytesOf(w.Bytes, 3); varintOf(w.Bytes, 1) == 0 {
			n.kind, n.text = Number, r.integer(varintOf(w.Bytes, 2))
		}
	case schema.RawJSON:
		if n.text = strings.TrimSpace(BytesOf(w.Bytes, 1)); strings.HasPrefix(n.text, "{") {
			n.kind, n.encoding, n.reader = Object, jsonValue, r
		} else {
			n.kind, n.text = Null, "null"
		}
	default: // formatted only if it is read
		if n.encoding, n.schema, n.reader = protoValue, t, r; w.Bytes == "" && t.Shape != schema.Bytes {
			*n = Node{Name: name, kind: Null, text: "null"}
		}
	}
}

func (r *Reader) integer(varint uint64) string {
	return r.keep(strconv.AppendInt(r.room(len("-9223372036854775808")), int64(varint), 10))
}

func (r *Reader) format(value string, shape schema.Shape) string {
	if shape == schema.Bytes {
		return r.keep(base64.StdEncoding.AppendEncode(r.room(base64.StdEncoding.EncodedLen(len(value))), jsonwalk.Bytes(value)))
	}
	first := int64(varintOf(value, 1))
	switch shape {
	case schema.Duration:
		return time.Duration(first).String()
	case schema.MicroTime:
		return time.Unix(first, int64(varintOf(value, 2))).UTC().Format("2006-01-02T15:04:05.000000Z07:00")
	}
	return r.keep(time.Unix(first, 0).UTC().AppendFormat(r.room(len(time.RFC3339)), time.RFC3339))
}
