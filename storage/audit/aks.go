package audit

import (
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

type cellType uint8

const (
	textCell cellType = iota
	jsonCell
	timeCell
)

type aksColumn struct {
	name, field string
	cell        cellType
}

// aksColumns are those of the tables AKSAudit and AKSAuditAdmin, in the order
// of a native event's fields.
var aksColumns = [...]aksColumn{
	{"Level", "level", textCell},
	{"AuditId", "auditID", textCell},
	{"Stage", "stage", textCell},
	{"RequestUri", "requestURI", textCell},
	{"Verb", "verb", textCell},
	{"User", "user", jsonCell},
	{"SourceIps", "sourceIPs", jsonCell},
	{"UserAgent", "userAgent", textCell},
	{"ObjectRef", "objectRef", jsonCell},
	{"ResponseStatus", "responseStatus", jsonCell},
	{"RequestObject", "requestObject", jsonCell},
	{"ResponseObject", "responseObject", jsonCell},
	{"RequestReceivedTime", "requestReceivedTimestamp", timeCell},
	{"StageReceivedTime", "stageTimestamp", timeCell},
	{"Annotations", "annotations", jsonCell},
}

// A row holds the text of each of aksColumns.
type row [len(aksColumns)]string

// A table is the header of rows that do not name their cells.
type table struct {
	columns []int // for each cell, an index of aksColumns or -1; nil in any other table
	comma   rune  // of CSV
}

func aksIndex(name string) int {
	name = strings.TrimSuffix(strings.TrimSpace(name), " [UTC]")
	return slices.IndexFunc(aksColumns[:], func(c aksColumn) bool { return strings.EqualFold(c.name, name) })
}

// newTable returns nil unless names are those of an AKS table.
func newTable(names []string) *table {
	t := &table{}
	for _, name := range names {
		t.columns = append(t.columns, aksIndex(name))
	}
	if !slices.Contains(t.columns, aksIndex("AuditId")) {
		return nil
	}
	return t
}

// tableOfColumns reads the header that the Log Analytics API puts before rows.
func tableOfColumns(columns string) *table {
	var names []string
	c := jsonwalk.New(columns)
	for ok := c.Enter('['); ok && c.Element(); {
		names = append(names, content(member(c.Skip(), "name")))
	}
	return newTable(names)
}

// cell consumes a value. An export may hold JSON as it is, or in a string.
func (r *Reader) cell(c *jsonwalk.Cursor) string {
	value := c.Skip()
	if !strings.HasPrefix(value, `"`) {
		return value
	}
	start := len(r.cells)
	r.cells = jsonwalk.AppendUnquoted(r.cells, value)
	return jsonwalk.View(r.cells[start:])
}

func (r *Reader) objectRow(at Position, object string) {
	var cells row
	r.cells = r.cells[:0]
	c := jsonwalk.New(object)
	c.Enter('{')
	for name, ok := c.Member(); ok; name, ok = c.Member() {
		if i, text := aksIndex(name), r.cell(&c); i >= 0 {
			cells[i] = text
		}
	}
	r.emitRow(at, &cells)
}

func (r *Reader) arrayRow(at Position, array string, t *table) {
	var cells row
	r.cells = r.cells[:0]
	c := jsonwalk.New(array)
	c.Enter('[')
	for i := 0; c.Element(); i++ {
		t.set(&cells, i, r.cell(&c))
	}
	if c.Failed() {
		r.sink.Note(tornRecord, at)
		return
	}
	r.emitRow(at, &cells)
}

func (t *table) set(cells *row, i int, text string) {
	if i < len(t.columns) && t.columns[i] >= 0 {
		cells[t.columns[i]] = text
	}
}

func (r *Reader) emitRow(at Position, cells *row) {
	w := beginObject(r.rewritten[:0])
	w.text("kind", "Event")
	w.text("apiVersion", "audit.k8s.io/v1")
	truncated := false
	for i, column := range aksColumns {
		text := strings.TrimSpace(cells[i])
		switch {
		case column.field == "annotations":
			w.annotations(text, truncated)
		case text == "" || text == "null" || text == "None": // the last is how az prints null
		case column.cell == textCell:
			w.text(column.field, text)
		case column.cell == timeCell:
			w.text(column.field, r.timestamp(at, text))
		case strings.Contains(text[:min(len(text), 32)], "skipped-too-big-size-object"):
			truncated = true
		case isOneValue(text):
			w.raw(column.field, text)
		default:
			r.sink.Note(tornRecord, at)
			return
		}
	}
	w.close()
	r.rewritten = w.json
	r.emitRewritten(at, record.Event)
}
