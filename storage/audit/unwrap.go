package audit

import (
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// A frame is text to search, and what it is to the chunk that it came from.
type frame struct {
	text     string
	start    Position
	relation relation
	length   int // quoted: of the string in the chunk
	counted  int // aligned: start is the line of this offset
}

type relation uint8

const (
	derived  relation = iota // all of it is placed at start
	verbatim                 // a part of the chunk
	quoted                   // the content of a string in the chunk
	aligned                  // converted line for line
)

// position places an offset of the text. Offsets must not fall from call to call.
func (f *frame) position(at int) Position {
	switch f.relation {
	case verbatim:
		return Position{Offset: f.start.Offset + at}
	case aligned:
		f.start.Lines += strings.Count(f.text[f.counted:at], "\n")
		f.counted = at
	}
	return f.start
}

// A scope is what the envelopes around a value say about it.
type scope struct {
	depth            int
	objects          bool   // a Kubernetes object here is a record, not part of one
	apiVersion, kind string // as JSON, for the items of a typed list, which omit them
	table            *table // an array here is a row of it
	rows             *table // an array here holds rows of it
}

// emit yields the record that is value, which lies at an offset of f.
func (r *Reader) emit(f *frame, at int, value string, form record.Form) {
	found := Found{Position: f.position(at), Form: form, Data: jsonwalk.Bytes(value)}
	if f.relation == verbatim {
		found.Length = len(value)
	} else if f.relation == quoted && len(value) == len(f.text) {
		found.Length = f.length
	}
	r.found++
	r.sink.Record(found)
}

func (r *Reader) emitRewritten(at Position, form record.Form) {
	r.found++
	r.sink.Record(Found{Position: at, Form: form, Data: r.rewritten})
}

// values reads a line: any prefix, then JSON values. It reports whether they
// were all whole.
func (r *Reader) values(f *frame, in scope) bool {
	at := strings.IndexByte(f.text, '{')
	if at < 0 {
		return true
	}
	// A prefix may have braces of its own, such as Loki's labels.
	if native := strings.Index(f.text[:min(len(f.text), at+1024)], nativePrefix); native > at && !startsJSON(f.text[at:]) {
		at = native
	}
	if prefix := strings.Trim(f.text[:at], "\x00 \t\r\n"); prefix == "[" && isOneValue(f.text) {
		at = strings.IndexByte(f.text, '[')
	} else if prefix != "" {
		in.objects = false
	}
	if rest := f.text[at:]; (at > 0 || f.relation != verbatim) && isNative(rest) && isOneValue(rest) {
		r.emit(f, at, rest, record.Event)
		return true
	}
	for at < len(f.text) {
		c := jsonwalk.New(f.text[at:])
		value := c.Skip()
		if c.Failed() || value[0] == '{' && !startsJSON(value) {
			return false
		}
		at += c.Offset()
		r.value(f, at-len(value), value, in)
		at = len(f.text) - len(strings.TrimLeft(f.text[at:], " \t\r\n,]"))
	}
	return true
}

// value searches one JSON value, whose quotes and brackets balance.
func (r *Reader) value(f *frame, at int, value string, in scope) {
	if in.depth >= maxEnvelopes {
		if mentionsEvent(value) {
			r.err = ErrTooDeep
		}
		return
	}
	switch value[0] {
	case '"':
		r.text(f, at, value, in)
	case '[':
		if in.table != nil {
			r.arrayRow(f.position(at), value, in.table)
		} else {
			r.children(f, at, value, in, nil)
		}
	case '{':
		r.object(f, at, value, in)
	}
}

// text searches the content of a string.
func (r *Reader) text(f *frame, at int, value string, in scope) {
	if !mentionsEvent(value) {
		return
	}
	buffer := &r.unquoted[in.depth]
	*buffer = jsonwalk.AppendUnquoted((*buffer)[:0], value)
	inner := frame{text: strings.TrimSpace(jsonwalk.View(*buffer)), start: f.position(at), length: len(value)}
	if f.relation == verbatim {
		inner.relation = quoted
	}
	if !r.values(&inner, scope{depth: in.depth + 1}) && patterns().event.MatchString(inner.text) {
		r.sink.Note(tornRecord, inner.start)
	}
}

func (r *Reader) object(f *frame, at int, value string, in scope) {
	s := inspect(value)
	role := s.role(in)
	if s.end < 0 && role != envelope {
		r.sink.Note(tornRecord, f.position(at))
		return
	}
	switch role {
	case nativeEvent:
		r.emit(f, at, value, record.Event)
	case gkeEntry:
		if r.rewriteGKE(f.position(at), value) {
			r.emitRewritten(f.position(at), record.Event)
		}
	case aksRow:
		r.objectRow(f.position(at), value)
	case kubernetesObject:
		if s.kind != "" {
			r.emit(f, at, value, record.Object)
			return
		}
		w := beginObject(r.rewritten[:0])
		w.raw("apiVersion", in.apiVersion)
		w.raw("kind", in.kind)
		r.rewritten = append(append(w.json, ','), value[1:]...)
		r.emitRewritten(f.position(at), record.Object)
	case envelope:
		r.children(f, at, value, in, &s)
	case brokenObject:
		r.sink.Note(headlessObject, f.position(at))
	case configuration:
	}
}

// children searches the elements of an array, or the members of an object of a shape.
func (r *Reader) children(f *frame, at int, value string, in scope, s *shape) {
	c := jsonwalk.New(value)
	search := func(inner scope) {
		if child := c.Skip(); child != "" {
			r.value(f, at+c.Offset()-len(child), child, inner)
		}
	}
	if c.Enter(value[0]); s == nil {
		for c.Element() {
			search(in.ofElement())
		}
	} else {
		for name, ok := c.Member(); ok; name, ok = c.Member() {
			search(in.ofMember(name, s))
		}
	}
	if c.Failed() {
		r.sink.Note(tornRecord, f.position(at+len(value)-1))
	}
}

func (in scope) ofElement() scope {
	in.depth++
	in.table, in.rows = in.rows, nil
	return in
}

func (in scope) ofMember(name string, s *shape) scope {
	inner := scope{depth: in.depth + 1}
	switch {
	case name == "rows" && s.columns != "":
		inner.rows = tableOfColumns(s.columns)
	case name == "items" && in.objects:
		inner.objects = true
		if kind, typed := strings.CutSuffix(s.kind, `List"`); typed && kind != `"` && s.apiVersion != "" {
			inner.apiVersion, inner.kind = s.apiVersion, kind+`"`
		}
	}
	return inner
}
