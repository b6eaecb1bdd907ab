package audit

import (
	"context"
	"errors"
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// A piece is a value of a chunk in the layout JSON. An empty one marks a tear.
type piece struct {
	start, end int
	in         scope
}

func (r *Reader) readPieces(text string, pieces []piece) {
	f := frame{text: text, relation: verbatim}
	for _, p := range pieces {
		if p.start == p.end {
			r.sink.Note(tornRecord, Position{Offset: p.start})
		} else {
			r.value(&f, p.start, text[p.start:p.end], p.in)
		}
	}
}

// A splitter opens the envelopes that are too large for one chunk, or torn, and
// deals out what is in them.
type splitter struct {
	ctx    context.Context
	text   string
	emit   func(Chunk) bool
	start  int // of the chunk being gathered
	dealt  int // the end of the last piece
	pieces []piece
	torn   bool // the last piece marks a tear
	err    error
}

var errStopped = errors.New("no more chunks are wanted")

func splitJSON(ctx context.Context, text []byte, emit func(Chunk) bool) error {
	s := splitter{ctx: ctx, text: jsonwalk.View(text), emit: emit}
	start := s.pass(0, "")
	if !startsJSON(s.text[start:]) {
		start += preamble(s.text[start:], "{", "[")
	}
	for at := start; at < len(text) && s.err == nil; at = s.pass(at, "") {
		end := s.value(at, len(text), scope{objects: true})
		if end < 0 {
			end = s.sibling(max(at, s.dealt), len(text), "\n{", true)
		}
		at = end
	}
	if s.flush(len(text)); errors.Is(s.err, errStopped) {
		return nil
	}
	return s.err
}

// pass returns the first offset from at that holds neither space nor one of also.
func (s *splitter) pass(at int, also string) int {
	return len(s.text) - len(strings.TrimLeft(s.text[at:], "\x00 \t\r\n"+also))
}

func (s *splitter) flush(end int) {
	if s.err == nil && !s.emit(Chunk{Text: jsonwalk.Bytes(s.text[s.start:end]), layout: JSON, pieces: s.pieces}) {
		s.err = errStopped
	}
	s.start, s.pieces = end, nil
}

func (s *splitter) deal(start, end int, in scope) {
	if start-s.start >= ChunkSize {
		s.flush(start)
	}
	// A million small numbers would otherwise cost many times their text.
	if start == end || end-start >= len(`{"AuditId":1}`) {
		s.pieces = append(s.pieces, piece{start - s.start, end - s.start, in})
	}
	s.dealt, s.torn = end, start == end
}

// tear marks a tear, once for all the envelopes that it breaks.
func (s *splitter) tear(at int) int {
	if !s.torn {
		at = max(at, s.dealt)
		s.deal(at, at, scope{})
	}
	return -1
}

// value deals out the value at an offset, and returns its end, or -1 if it is
// torn before limit.
func (s *splitter) value(at, limit int, in scope) int {
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	if in.depth >= maxEnvelopes {
		s.err = ErrTooDeep
	}
	if s.err != nil {
		return -1
	}
	if end := s.skip(at, min(limit, at+ChunkSize)); end >= 0 && s.keepsIndent(at, end, in) {
		s.deal(at, end, in)
		return end
	}
	window := min(limit, at+MaxRecord)
	if lead := s.lead(at); lead != "" {
		if next := s.sibling(at, window, lead, in.depth == 0); next < window {
			limit, window = next, next
		}
	}
	end := -1
	switch s.text[at] {
	case '[':
		return s.children(at, limit, in, nil)
	case '{':
		shape := inspect(s.text[at:window])
		if shape.role(in) == envelope {
			return s.children(at, limit, in, &shape)
		}
		if shape.end >= 0 {
			end = at + shape.end
		}
	case '"':
		end = s.skip(at, window)
	default:
		return s.tear(at)
	}
	if end >= 0 {
		s.deal(at, end, in)
		return end
	}
	if window < limit {
		s.err = ErrTooLong
	}
	return s.tear(at)
}

func (s *splitter) skip(at, limit int) int {
	c := jsonwalk.New(s.text[at:limit])
	if c.Skip(); c.Failed() {
		return -1
	}
	return at + c.Offset()
}

// lead returns the line break, indentation and bracket that open the value at
// an offset, or "" if it does not start a line. Its siblings start alike.
func (s *splitter) lead(at int) string {
	if s.text[at] != '{' && s.text[at] != '[' {
		return ""
	}
	before := strings.TrimRight(s.text[:at], " \t")
	if before == "" {
		return "\n" + s.text[:at+1]
	}
	if !strings.HasSuffix(before, "\n") {
		return ""
	}
	return s.text[len(before)-1 : at+1]
}

// keepsIndent is false for a torn value whose brackets balance only because it
// has swallowed its siblings.
func (s *splitter) keepsIndent(at, end int, in scope) bool {
	lead := s.lead(at)
	return lead == "" || strings.HasSuffix(s.text[at:end-1], lead[:len(lead)-1]) || s.sibling(at, end, lead, in.depth == 0) == end
}

// sibling returns the offset of the next value after at that opens with lead,
// or else limit. At the top, no comma or bracket comes before one.
func (s *splitter) sibling(at, limit int, lead string, top bool) int {
	for at < limit {
		i := strings.Index(s.text[at:limit], lead)
		if i < 0 {
			break
		}
		before := strings.TrimSuffix(s.text[:at+i], "\r")
		if at += i + len(lead); !top || !strings.HasSuffix(before, ",") && !strings.HasSuffix(before, "[") {
			return at - 1
		}
	}
	return limit
}

// children is like value, for an envelope: an array, or an object of a shape.
func (s *splitter) children(start, limit int, in scope, shape *shape) int {
	closer := byte(']')
	if shape != nil {
		closer = '}'
	}
	for at := start + 1; s.err == nil; {
		if at = s.pass(at, ","); at >= limit {
			break
		}
		if s.text[at] == closer {
			return at + 1
		}
		c := jsonwalk.New(s.text[at:limit])
		inner := in.ofElement()
		if shape != nil {
			name := c.String()
			if c.Peek() != ':' {
				return s.tear(at)
			}
			inner, at = in.ofMember(name, shape), s.pass(at+c.Offset()+1, "")
		}
		if at >= limit {
			break
		}
		child := at
		if at = s.value(child, limit, inner); at >= 0 {
			continue
		}
		lead := s.lead(child)
		if shape != nil || lead == "" {
			return -1
		}
		at = s.sibling(max(child, s.dealt), limit, lead, false)
	}
	return s.tear(limit - 1)
}
