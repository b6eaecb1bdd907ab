package audit

import (
	"bytes"
	"errors"
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/internal/yamljson"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// yamlChunk is small, because a parsed document is many times its text.
const yamlChunk = ChunkSize / 8

func splitYAML(text []byte, emit func(Chunk) bool) {
	for len(text) > 0 {
		end := 0
		for end < min(len(text), yamlChunk) {
			size := yamljson.DocumentEnd(text[end:])
			if size > yamlChunk && end > 0 {
				break
			}
			end += size
		}
		if !splitList(text[:end], emit) {
			return
		}
		text = text[end:]
	}
}

// splitList cuts the one large List that kubectl get prints between its items.
// It emits any other text whole.
func splitList(text []byte, emit func(Chunk) bool) bool {
	const opening = "apiVersion: v1\nitems:\n- "
	head := strings.ReplaceAll(jsonwalk.View(text[:min(len(text), 64)]), "\r", "")
	if len(text) <= 2*yamlChunk || !strings.HasPrefix(strings.TrimPrefix(head, "---\n"), opening) {
		return emit(Chunk{Text: text, layout: YAML})
	}
	start, end, inItems := 0, 0, false
	for line := range bytes.Lines(text) {
		item := bytes.HasPrefix(line, []byte("- "))
		nested := line[0] <= ' ' || line[0] == '#'
		if item && (!inItems || end-start >= yamlChunk) || inItems && !item && !nested {
			if !emit(Chunk{Text: text[start:end], layout: YAML}) {
				return false
			}
			start, inItems = end, item
		}
		end += len(line)
	}
	return emit(Chunk{Text: text[start:], layout: YAML})
}

func (r *Reader) readDocuments(text []byte) {
	for document, err := range yamljson.Documents(text) {
		bad, ok := errors.AsType[*yamljson.Error](err)
		switch {
		case !ok:
			f := frame{text: jsonwalk.View(document.JSON), start: Position{Lines: document.Line - 1}, relation: aligned}
			r.value(&f, 0, f.text, scope{objects: true})
		case errors.Is(err, yamljson.ErrLimit):
			r.err = errors.New(bad.Reason)
			return
		default:
			r.sink.Note(record.Note{Topic: "bad-yaml", Text: "a document is not YAML, and was left out: " + bad.Reason, Damage: true}, Position{Lines: bad.Line - 1})
		}
	}
}
