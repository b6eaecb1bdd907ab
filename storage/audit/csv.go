package audit

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

const separators = ",;\t|"

func newCSVReader(text string, comma rune) *csv.Reader {
	rows := csv.NewReader(strings.NewReader(text))
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = comma, -1, true
	rows.TrimLeadingSpace = comma != '\t'
	return rows
}

// findTable recognises CSV by the header of an AKS table, or else by a cell that
// holds an event. It returns nil for any other text.
func findTable(head string) *table {
	const headerLines = 10 // a title may come first
	rest := head
	for range headerLines {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		for _, comma := range separators {
			names, _ := newCSVReader(line[:min(len(line), 4096)], comma).Read() // none if it is not CSV
			if t := newTable(names); t != nil {
				t.comma = comma
				return t
			}
		}
	}
	cell := strings.Index(head, `"{""`)
	if cell < 0 || !strings.Contains(head, `""auditID""`) && !strings.Contains(head, `""protoPayload""`) {
		return nil
	}
	before := head[strings.LastIndexByte(head[:cell], '\n')+1 : cell]
	if before == "" {
		before, _, _ = strings.Cut(head, "\n") // the event comes first, so ask the header
	}
	if i := strings.LastIndexAny(before, separators); i >= 0 {
		return &table{comma: rune(before[i])}
	}
	return &table{comma: ','}
}

func splitCSV(text []byte, emit func(Chunk) bool) {
	t := findTable(strings.TrimLeft(jsonwalk.View(text[:min(len(text), ChunkSize)]), "\x00 \t\r\n"))
	for len(text) > 0 {
		// A line break in a cell follows an odd number of quotes. So do all
		// that follow a torn row, hence the second bound.
		end, quotes := 0, 0
		for line := range bytes.Lines(text) {
			end += len(line)
			if quotes += bytes.Count(line, []byte{'"'}); end >= ChunkSize && quotes%2 == 0 || end >= 8*ChunkSize {
				break
			}
		}
		if !emit(Chunk{Text: text[:end], layout: CSV, table: t}) {
			return
		}
		text = text[end:]
	}
}

func (r *Reader) readRows(text string, t *table) {
	if len(text) > MaxRecord {
		r.err = ErrTooLong
		return
	}
	base, rows := 0, newCSVReader(text, t.comma)
	for {
		start := len(text) - len(strings.TrimLeft(text[base+int(rows.InputOffset()):], "\r\n"))
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil {
			r.readRow(Position{Offset: start}, cells, t)
			continue
		}
		// An open quote swallows the next row, so start afresh on its line.
		r.sink.Note(tornRecord, Position{Offset: start})
		_, rest, _ := strings.Cut(text[start:], "\n")
		base, rows = len(text)-len(rest), newCSVReader(rest, t.comma)
	}
}

func (r *Reader) readRow(at Position, cells []string, t *table) {
	if t.columns == nil {
		for _, cell := range cells {
			if f := (frame{text: strings.TrimSpace(cell), start: at}); mentionsEvent(cell) && !r.values(&f, scope{}) {
				r.sink.Note(tornRecord, at)
			}
		}
		return
	}
	var named row
	for i, cell := range cells {
		t.set(&named, i, cell)
	}
	switch id := named[aksIndex("AuditId")]; {
	case id == "" || aksIndex(id) >= 0: // a title, or the header
	case slices.ContainsFunc(t.columns[min(len(cells), len(t.columns)):], func(column int) bool { return column >= 0 }):
		r.sink.Note(tornRecord, at)
	default:
		r.emitRow(at, &named)
	}
}
