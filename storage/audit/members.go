package audit

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// An objectWriter writes a JSON object, and leaves out members that are empty.
type objectWriter struct{ json []byte }

func beginObject(buffer []byte) objectWriter { return objectWriter{append(buffer, '{')} }

func (w *objectWriter) comma() {
	if w.json[len(w.json)-1] != '{' {
		w.json = append(w.json, ',')
	}
}

func (w *objectWriter) name(name string) {
	w.comma()
	w.json = append(append(append(w.json, '"'), name...), '"', ':')
}

func (w *objectWriter) raw(name, value string) {
	if value != "" && value != "null" {
		w.name(name)
		w.json = append(w.json, value...)
	}
}

func (w *objectWriter) text(name, value string) {
	if value != "" {
		w.name(name)
		w.json, _ = jsontext.AppendQuote(w.json, value) // invalid UTF-8 is replaced
	}
}

func (w *objectWriter) open(name string) {
	w.name(name)
	w.json = append(w.json, '{')
}

func (w *objectWriter) close() { w.json = append(w.json, '}') }

// copyMembers copies those of object, but for the one named except.
func (w *objectWriter) copyMembers(object, except string) {
	c := jsonwalk.New(object)
	if !c.Enter('{') {
		return
	}
	for {
		c.Peek()
		start := c.Offset()
		name, ok := c.Member()
		if !ok || c.Skip() == "" {
			return
		}
		if name != except {
			w.comma()
			w.json = append(w.json, strings.TrimPrefix(c.Since(start), ",")...)
		}
	}
}

// annotations writes an event's annotations, marked as the API server marks an
// event whose bodies it dropped.
func (w *objectWriter) annotations(object string, truncated bool) {
	w.open("annotations")
	w.copyMembers(object, "")
	if truncated {
		w.text("audit.k8s.io/truncated", "true")
	}
	w.close()
}

// pick sets each of values to the JSON of the member of object that has the
// name at the same index.
func pick(object string, names []string, values ...*string) {
	c := jsonwalk.New(object)
	if !c.Enter('{') {
		return
	}
	for name, ok := c.Member(); ok; name, ok = c.Member() {
		value := c.Skip()
		for i := range names {
			if names[i] == name {
				*values[i] = value
			}
		}
	}
}

// member returns the JSON of one member of object, or "".
func member(object, name string) (value string) {
	pick(object, []string{name}, &value)
	return value
}

// content returns what a JSON string holds, or "" for any other value.
func content(value string) string {
	c := jsonwalk.New(value)
	return c.String()
}
