// Package audit finds audit events in text.
package audit

import (
	"bytes"
	"context"
	"errors"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

const (
	ChunkSize = 1 << 20
	MaxRecord = 128 << 20
)

var (
	ErrLegacy  = errors.New("legacy")
	ErrTooLong = errors.New("too long")
)

type Layout int

const Lines Layout = 1

type Chunk struct{ Text []byte }
type Position struct{ Offset, Lines int }
type Found struct {
	Position
	Length int
	Form   record.Form
	Data   []byte
}
type Sink interface {
	Record(Found)
	Note(record.Note, Position)
}
type Reader struct{}

func Detect([]byte) (Layout, error)  { return Lines, nil }
func MentionsEvent(text []byte) bool { return bytes.Contains(text, []byte("auditID")) }
func Unquote(b []byte) []byte        { out, _ := jsontext.AppendUnquote(nil, b); return out }

func CutLines(text []byte, last bool) (Chunk, error) {
	if last {
		return Chunk{text}, nil
	}
	return Chunk{text[:bytes.LastIndexByte(text, '\n')+1]}, nil
}

func Split(_ context.Context, _ Layout, text []byte) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for len(text) > 0 {
			n := len(text)
			if i := bytes.IndexByte(text[min(n, ChunkSize):], '\n'); i >= 0 {
				n = ChunkSize + i + 1
			}
			if !yield(Chunk{text[:n]}, nil) {
				return
			}
			text = text[n:]
		}
	}
}

func (*Reader) Read(c Chunk, sink Sink) error {
	at := 0
	for line := range bytes.Lines(c.Text) {
		if event := bytes.TrimSpace(line); bytes.HasPrefix(line, []byte(`{"kind":"Event"`)) && event[len(event)-1] == '}' {
			sink.Record(Found{Position{Offset: at}, len(event), record.Event, event})
		}
		at += len(line)
	}
	return nil
}
