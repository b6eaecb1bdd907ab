package export

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// A Line is one line of a keyed diff.
type Line struct {
	// Op is Removed or Added, or empty for the heading that gives the path.
	Op report.Op
	// Text is safe for a terminal. Below the heading it starts with "- " or "+ ".
	Text string
}

var opInks = map[report.Op]ink{"": cyan, report.Removed: red, report.Added: green}

// EditLines returns an edit as its path, then its old value and its new one in
// the manner of YAML.
func EditLines(e report.Edit) []Line {
	before, after := valueLines(e.Before), valueLines(e.After)
	if before == nil && after == nil {
		// The values are withheld, but the reader still needs the direction.
		if e.Op != report.Added {
			before = []string{ellipsis}
		}
		if e.Op != report.Removed {
			after = []string{ellipsis}
		}
	}
	before, after = elideShared(before, after)

	lines := make([]Line, 0, 1+len(before)+len(after))
	lines = append(lines, Line{Text: finding.Printable(cmp.Or(e.Path, "(the whole object)"))})
	for _, text := range before {
		lines = append(lines, Line{report.Removed, "- " + finding.Printable(text)})
	}
	for _, text := range after {
		lines = append(lines, Line{report.Added, "+ " + finding.Printable(text)})
	}
	return lines
}

func diffLines(edits []report.Edit) []Line {
	var lines []Line
	for _, e := range edits {
		lines = append(lines, EditLines(e)...)
	}
	return lines
}

// elideShared shortens the start and the end that two long values share, so
// that one changed line of a configuration file is not lost among the rest.
func elideShared(a, b []string) ([]string, []string) {
	const context = 2
	shortest := min(len(a), len(b))
	head, tail := 0, 0
	for head < shortest && a[head] == b[head] {
		head++
	}
	for head+tail < shortest && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	elide := func(lines []string) []string {
		if tail > context+1 {
			lines = append(lines[:len(lines)-tail+context], ellipsis)
		}
		if head > context+1 {
			lines = lines[head-context-1:]
			lines[0] = ellipsis
		}
		return lines
	}
	return elide(a), elide(b)
}

// valueLines lays a JSON value out as YAML would. A YAML library would sort the
// keys and drop a repeated one, which can be the very fault, and is too slow for
// a replay of millions of changes.
func valueLines(value []byte) []string {
	if len(value) == 0 {
		return nil
	}
	o := outline{dec: jsontext.NewDecoder(bytes.NewBuffer(value), asFound)}
	if o.value("", ""); o.err != nil {
		return []string{string(value)}
	}
	return o.lines
}

type outline struct {
	dec   *jsontext.Decoder
	lines []string
	err   error
}

// deepestIndent keeps the size of an outline linear in that of its value.
const deepestIndent = 80

// value lays out the next value. Its first line starts with lead, which is
// empty, ends in a list's dash or ends in a key; its others start with indent.
func (o *outline) value(lead, indent string) {
	if o.shortList(lead) {
		return
	}
	token := o.next()
	kind := token.Kind()
	if kind != '{' && kind != '[' {
		o.scalar(lead, indent, token)
		return
	}
	if end := o.dec.PeekKind(); end == '}' || end == ']' {
		o.lines = append(o.lines, lead+kind.String()+end.String())
		o.next()
		return
	}
	if strings.HasSuffix(lead, ": ") {
		o.lines = append(o.lines, strings.TrimSuffix(lead, " "))
		lead = indent
	}
	deeper := indent
	if len(indent) < deepestIndent {
		deeper += "  "
	}
	for o.err == nil && o.dec.PeekKind() != '}' && o.dec.PeekKind() != ']' {
		if kind == '{' {
			o.value(lead+o.next().String()+": ", deeper)
		} else {
			o.value(lead+"- ", deeper)
		}
		lead = indent
	}
	o.next()
}

// shortList lays out the next value on one line if it is a short list of
// scalars, whose dashes would be hard to tell from those of the diff.
func (o *outline) shortList(lead string) bool {
	const longest = 72
	if o.dec.PeekKind() != '[' {
		return false
	}
	ahead := o.dec.UnreadBuffer()
	ahead, _, closed := bytes.Cut(ahead[:min(len(ahead), longest)], []byte("]"))
	if !closed || bytes.Contains(ahead, []byte("{")) {
		return false
	}
	list, err := o.dec.ReadValue()
	if o.err = cmp.Or(o.err, err); err == nil {
		o.lines = append(o.lines, lead+string(list))
	}
	return true
}

func (o *outline) scalar(lead, indent string, token jsontext.Token) {
	text := token.String()
	if token.Kind() == '"' {
		if body := strings.TrimSuffix(text, "\n"); strings.Contains(body, "\n") {
			header := "|"
			if body == text {
				header = "|-"
			}
			o.lines = append(o.lines, lead+header)
			for line := range strings.SplitSeq(body, "\n") {
				o.lines = append(o.lines, cmp.Or(indent, "  ")+line)
			}
			return
		}
		// Quote what would pass for another type, or whose ends would not show.
		if text == "" || text != strings.TrimSpace(text) || looksTyped(text) {
			text = strconv.Quote(text)
		}
	}
	o.lines = append(o.lines, lead+text)
}

func looksTyped(text string) bool {
	switch text {
	case "null", "true", "false", "{}", "[]":
		return true
	}
	return text[0] == '"' || strings.Trim(text, "0123456789+-.eE") == "" && jsontext.Value(text).IsValid()
}

func (o *outline) next() jsontext.Token {
	token, err := o.dec.ReadToken()
	o.err = cmp.Or(o.err, err)
	return token
}
