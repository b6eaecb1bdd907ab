package export

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// jsonVersion changes when a field of the JSON document goes or changes its meaning.
const jsonVersion = 1

var (
	// asFound accepts the flaws that values from evidence can have.
	asFound = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	compact = json.JoinOptions(
		asFound,
		json.Deterministic(true),
		jsonv1.OmitEmptyWithLegacySemantics(true), // the records' tags are those of encoding/json
		json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, t time.Time) error {
			return enc.WriteToken(jsontext.String(t.UTC().Format(time.RFC3339Nano)))
		})),
	)
	indented = json.JoinOptions(compact, jsontext.WithIndent("  "))
)

// JSON writes a report as one indented document.
func JSON(w io.Writer, r *report.Report) error {
	return writeJSON(w, indented, struct {
		Version  int               `json:"version"`
		Cluster  string            `json:"cluster"`
		Findings []finding.Finding `json:"findings"`
		Coverage *report.Coverage  `json:"coverage"`
	}{jsonVersion, r.Cluster, r.Findings, &r.Coverage})
}

// JSONLines writes one line for each finding.
func JSONLines(w io.Writer, findings []finding.Finding) error {
	out := bufio.NewWriter(w)
	for i := range findings {
		if err := writeJSON(out, compact, &findings[i]); err != nil {
			return err
		}
	}
	return out.Flush()
}

// ChangeJSON writes a change as one line.
func ChangeJSON(w io.Writer, c *report.Change) error { return writeJSON(w, compact, c) }

// ReadJSONLines reads what JSONLines wrote, however a shell's redirect saved it:
// with a byte order mark, with CRLF, or as UTF-16.
func ReadJSONLines(r io.Reader) ([]finding.Finding, error) {
	lines := bufio.NewScanner(transform.NewReader(r, textunicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, longestLine)
	var findings []finding.Finding
	n := 1
	for ; lines.Scan(); n++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		var f finding.Finding
		if err := jsonv1.Unmarshal(line, &f); err != nil {
			return nil, fmt.Errorf("line %d: %w", n, errNotFinding)
		}
		if f.ID == "" || f.Rule == "" {
			return nil, fmt.Errorf("line %d: %w: it has no id or no rule", n, errNotFinding)
		}
		findings = append(findings, f)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("line %d: %w", n, err)
	}
	return findings, nil
}

const longestLine = 64 << 20

var errNotFinding = errors.New("not a finding as `lacuna scan -o jsonl` writes it")

func writeJSON[T any](w io.Writer, options json.Options, value T) error {
	text, err := json.Marshal(value, options)
	if err != nil {
		return err
	}
	_, err = w.Write(append(escapeInvisible(text), '\n'))
	return err
}

// escapeInvisible escapes what JSON lets stand but a terminal would obey or
// hide: DEL, the C1 controls and bidirectional overrides, for example. These can
// only be inside strings, so the document means the same.
func escapeInvisible(text []byte) []byte {
	var out []byte
	for {
		i := bytes.IndexFunc(text, func(r rune) bool { return r > '~' && !unicode.IsGraphic(r) })
		if i < 0 {
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		out = append(out, text[:i]...)
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
		text = text[i+size:]
	}
	if out == nil {
		return text
	}
	return append(out, text...)
}
