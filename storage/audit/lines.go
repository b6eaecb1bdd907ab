package audit

import (
	"bytes"
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// nativePrefix is how kube-apiserver starts every line of its log.
const nativePrefix = `{"kind":"Event","apiVersion":"audit.k8s.io`

// isNative is all the checking that most lines get here. Whoever decodes them
// walks their structure anyway.
func isNative(text string) bool {
	return strings.HasPrefix(text, nativePrefix) && text[len(text)-1] == '}'
}

// CutLines returns the whole records at the start of a window of a text in the
// layout Lines: none, if the window is too short to hold one.
func CutLines(window []byte, last bool) (Chunk, error) {
	if last {
		return Chunk{Text: window, layout: Lines, last: true}, nil
	}
	end := lastLineStart(window)
	for end > 0 {
		start := lastLineStart(window[:end-1])
		if f, ok := parseFragment(jsonwalk.View(window[start:end])); !ok || !f.partial {
			break
		}
		end = start
	}
	if end == 0 && len(window) > 0 && window[0] == 0 {
		end = len(window) - len(bytes.TrimLeft(window, "\x00"))
	}
	if end == 0 && len(window) >= MaxRecord {
		return Chunk{}, ErrTooLong
	}
	return Chunk{Text: window[:end], layout: Lines}, nil
}

// lastLineStart returns the offset after the last newline, or 0. Lines are long, and only the forward search is vectorised.
func lastLineStart(text []byte) int {
	const block = 256
	for len(text) > block && bytes.IndexByte(text[len(text)-block:], '\n') < 0 {
		text = text[:len(text)-block]
	}
	return bytes.LastIndexByte(text, '\n') + 1
}

func splitLines(text []byte, emit func(Chunk) bool) error {
	for size := ChunkSize; len(text) > 0; {
		chunk, err := CutLines(text[:min(size, len(text))], size >= len(text))
		switch {
		case err != nil:
			return err
		case len(chunk.Text) == 0:
			size *= 2
		case !emit(chunk):
			return nil
		default:
			text, size = text[len(chunk.Text):], ChunkSize
		}
	}
	return nil
}

// A fragment is a line of a container runtime's log: "TIME stdout P TEXT".
type fragment struct {
	stream  int
	partial bool // the text goes on in the stream's next line
	text    string
}

func parseFragment(line string) (fragment, bool) {
	const tag, longestTime = len(" stdout F "), 40
	i := strings.IndexByte(line[:min(len(line), longestTime)], ' ')
	if i < 0 || len(line) < i+tag {
		return fragment{}, false
	}
	switch line[i : i+tag] {
	case " stdout F ", " stdout P ":
		return fragment{0, line[i+tag-2] == 'P', line[i+tag:]}, true
	case " stderr F ", " stderr P ":
		return fragment{1, line[i+tag-2] == 'P', line[i+tag:]}, true
	}
	return fragment{}, false
}

func (r *Reader) readLines(text string, last bool) {
	var starts [len(r.joined)]int
	for at, next := 0, 0; at < len(text); at = next {
		line, _, ended := strings.Cut(text[at:], "\n")
		if next = at + len(line) + 1; ended {
			r.Newlines++
		}
		line = strings.TrimSuffix(line, "\r")
		if isNative(line) && (ended || isOneValue(line)) {
			r.sink.Record(Found{Position{Offset: at}, len(line), record.Event, jsonwalk.Bytes(line)})
			continue
		}
		f := frame{text: line, start: Position{Offset: at}, relation: verbatim}
		if part, ok := parseFragment(line); ok && (part.partial || len(r.joined[part.stream]) > 0) {
			joined := &r.joined[part.stream]
			if len(*joined) == 0 {
				starts[part.stream] = at
			}
			if *joined = append(*joined, part.text...); part.partial {
				continue
			}
			f = frame{text: jsonwalk.View(*joined), start: Position{Offset: starts[part.stream]}}
			*joined = (*joined)[:0]
		}
		r.readLine(&f, last && !ended)
	}
	for stream, joined := range r.joined {
		if len(joined) > 0 {
			r.sink.Note(lostLine(last), Position{Offset: starts[stream]})
			r.joined[stream] = joined[:0]
		}
	}
}

func lostLine(unfinished bool) record.Note {
	if unfinished {
		return unfinishedLine
	}
	return tornRecord
}

func (r *Reader) readLine(f *frame, unfinished bool) {
	before := r.found
	sound := r.values(f, scope{objects: true})
	line := strings.Trim(f.text, "\x00 \t")
	switch {
	case !sound && (mentionsEvent(line) || strings.HasPrefix(line, `{"`) || strings.HasSuffix(line, `"}}`)):
		r.sink.Note(lostLine(unfinished), f.start)
	case r.found == before && len(line) > 1 && !mentionsEvent(line):
		r.sink.Note(unrelatedLine, f.start)
	}
}
