package export_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/export/internal/sample"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

func TestEmptyJSONHasLists(t *testing.T) {
	got := render(t, func(w io.Writer) error { return export.JSON(w, &report.Report{}) })
	wantAll(t, got, `"version": 1`, `"findings": []`, `"inputs": []`, `"notes": []`)
}

func TestJSONLinesSurviveAShellRedirect(t *testing.T) {
	in := sample.Incident(strings.ToValidUTF8(sample.Hostile, "é"))
	lines := formats["findings.jsonl"].render(t, in, export.Style{})
	crlf := strings.ReplaceAll(lines, "\n", "\r\n\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		return text
	}
	for name, saved := range map[string]string{
		"as written": lines, "no final break": strings.TrimSpace(lines), "BOM and CRLF": "\ufeff" + crlf,
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
	} {
		got, err := export.ReadJSONLines(strings.NewReader(saved))
		if diff := cmp.Diff(in.Report().Findings, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestReadJSONLinesNamesTheBadLine(t *testing.T) {
	const good = `{"id":"3f9a12bc45de","rule":"entry-erased","later_field":1}` + "\n\n"
	for _, bad := range []string{`{`, `ID  SEVERITY`, `{"kind":"Event"}`, `null`, `{"id":3}`, "\x1b[2J"} {
		_, err := export.ReadJSONLines(strings.NewReader(good + bad))
		if err == nil || !strings.HasPrefix(err.Error(), "line 3: not a finding") || strings.ContainsAny(err.Error(), "\x1b\n") {
			t.Errorf("%q: %v", bad, err)
		}
	}
	if got, err := export.ReadJSONLines(strings.NewReader("")); len(got) != 0 || err != nil {
		t.Errorf("an empty baseline gave %v, %v", got, err)
	}
}

func TestChangeJSONKeepsAFlawedValueOnOneLine(t *testing.T) {
	change := report.Change{Edits: []report.Edit{{Op: report.Added, After: []byte("{\"a\": 1,\n\"a\": \"\u009b\xff\"}")}}}
	got := render(t, func(w io.Writer) error { return export.ChangeJSON(w, &change) })
	wantAll(t, got, `"after":{"a":1,"a":"\u009b`+"\ufffd\"}")
	if !json.Valid([]byte(got)) || strings.Count(got, "\n") != 1 {
		t.Errorf("not one line of JSON: %q", got)
	}
}
