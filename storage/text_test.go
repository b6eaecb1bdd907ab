package storage

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

// An event has the fields that every export keeps.
type event struct {
	AuditID, Stage, Verb, UserAgent, StageTimestamp string
	User                                            struct{ Username string }
	ObjectRef, Annotations                          map[string]string
	ResponseStatus                                  struct{ Code int }
	RequestObject, ResponseObject                   any
}

func events(t *testing.T, o outcome) []event {
	t.Helper()
	list := make([]event, len(o.records))
	for i, r := range o.records {
		if err := json.Unmarshal(r.Data, &list[i]); err != nil || r.Form != record.Event {
			t.Fatalf("form %d, %v: %s", r.Form, err, r.Data)
		}
	}
	slices.SortFunc(list, func(a, b event) int { return strings.Compare(a.StageTimestamp, b.StageTimestamp) })
	return list
}

func TestEveryExportGivesTheNativeEvents(t *testing.T) {
	native := read(t, piped(fixture("audit/native.log")), "-")
	otherRuns := map[string]int{"webhook-eventlist.json": 2, "edge-cases-1.34.log.gz": 89, "edge-cases-1.18-v1beta1.log.gz": 88}
	for _, entry := range must(os.ReadDir(filepath.Join("..", "testdata", "audit"))) {
		name := entry.Name()
		if name == "legacy.log" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			data := fixture("audit/" + name)
			text := bytes.TrimPrefix(data, []byte("\ufeff"))
			windows := bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r"), nil), []byte("\n"), []byte("\r\n"))
			utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows))
			for _, variant := range [][]byte{data, windows, utf16} {
				got, want := read(t, piped(variant), "-"), events(t, native)
				switch name {
				case "eks-truncated.json":
					want = want[:2]
				case "aks-table-too-big.json":
					want[2].ResponseObject, want[2].Annotations["audit.k8s.io/truncated"] = nil, "true"
				}
				if (len(got.notes) > 0) != (name == "eks-truncated.json") || got.damaged() != (len(got.notes) > 0) {
					t.Errorf("notes: %v", got.notes)
				}
				if count, other := otherRuns[name]; other {
					if len(events(t, got)) != count {
						t.Errorf("got %d events, want %d", len(got.records), count)
					}
				} else if diff := cmp.Diff(want, events(t, got)); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func nativeEvent(id int) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","verb":"patch","requestObject":{"a":1,"a":2,"pad":"%s"}}`, id, strings.Repeat("x", 700))
}

// Each layout is several chunks long, and has one torn record in the middle.
func TestLargeTextsKeepLinesAndSurviveATear(t *testing.T) {
	const count, torn = 4000, 2500
	quote := func(s string) string { return string(must(json.Marshal(s))) }
	indent := func(event, prefix string) string {
		var out bytes.Buffer
		must(0, json.Indent(&out, []byte(event), prefix, "  "))
		return prefix + out.String()
	}
	for name, layout := range map[string]struct {
		head, separator, tail string
		wrap                  func(event string) string
	}{
		"native":        {"", "\n", "\n", func(e string) string { return e }},
		"prefixed":      {"", "\n", "\n", func(e string) string { return `[pod/a] {job="audit"} ` + e }},
		"quoted":        {"", "\n", "\n", func(e string) string { return `{"log":` + quote(e+"\n") + `}` }},
		"fragments":     {"", "\n", "\n", func(e string) string { return "t stdout P " + e[:300] + "\nt stdout F " + e[300:] }},
		"pretty stream": {"", "\n", "\n", func(e string) string { return indent(e, "") }},
		"pretty array":  {"[\n", ",\n", "\n]\n", func(e string) string { return indent(e, "  ") }},
		"plain array":   {"[\n", ",\n", "\n]\n", func(e string) string { return e }},
		"envelope":      {"{\n \"events\": [\n", ",\n", "\n ]\n}", func(e string) string { return `  {"message": ` + quote(e) + `}` }},
		"csv":           {"time,message\n", "\n", "\n", func(e string) string { return `1,"` + strings.ReplaceAll(e, `"`, `""`) + `"` }},
		"yaml":          {"---\n", "\n---\n", "\n", func(e string) string { return indent(e, "") }},
	} {
		t.Run(name, func(t *testing.T) {
			var parts []string
			var lines []int64
			line := 1 + strings.Count(layout.head, "\n")
			for id := range count {
				part := layout.wrap(nativeEvent(id))
				if id == torn {
					part = part[:len(part)-100]
				} else {
					lines = append(lines, int64(line))
				}
				parts = append(parts, part)
				line += strings.Count(part+layout.separator, "\n")
			}
			text := []byte(layout.head + strings.Join(parts, layout.separator) + layout.tail)
			for _, got := range []outcome{read(t, Options{}, write(t, "log", text)), read(t, piped(text), "-")} {
				if len(got.records) != len(lines) || len(got.notes) != 1 || !got.damaged() || got.notes[0].Count != 1 {
					t.Fatalf("%d of %d records, notes %v", len(got.records), len(lines), got.notes)
				}
				if at := got.notes[0].Place.Line; at <= lines[torn-1] || at >= lines[torn] {
					t.Errorf("the tear is placed on line %d, not between %d and %d", at, lines[torn-1], lines[torn])
				}
				for i, r := range got.records {
					var compact bytes.Buffer
					must(0, json.Compact(&compact, r.Data))
					id := i
					if i >= torn {
						id++
					}
					if r.Line != lines[i] || compact.String() != nativeEvent(id) {
						t.Fatalf("record %d, on line %d for %d: %.100s", i, r.Line, lines[i], r.Data)
					}
				}
			}
		})
	}
}

func TestTornAndForeignText(t *testing.T) {
	e := nativeEvent(1)
	for name, c := range map[string]struct {
		text    string
		records int
		topics  string
	}{
		"being written":       {e + "\n" + e[:len(e)-1], 1, "unfinished-line@2*1"},
		"no last line break":  {e + "\n" + e, 2, ""},
		"starts in a line":    {e[60:] + "\n" + e + "\n", 1, "torn-record@1*1"},
		"other lines":         {"starting\n" + e + "\n\nI0102 done {a b}\n", 1, "unrelated-line@1*2"},
		"hole":                {strings.Repeat("\x00", 3<<20) + e + "\n", 1, ""},
		"no line breaks":      {e + e + e, 3, ""},
		"cut array":           {"[" + e + "," + e + "," + e[:200], 2, "torn-record@1*1"},
		"event in a body":     {`{"requestObject":` + e + `,"verb":"create","auditID":"2"}`, 1, ""},
		"a warning first":     {"WARNING: preview\n[\n  " + e + "\n]\n", 1, ""},
		"a comma too many":    {`{"events":[` + e + `],}`, 1, "torn-record@1*1"},
		"local dates":         {"AuditId,Verb,StageReceivedTime [UTC]\n1,get,\"1/2/2027, 1:02:20 PM\"\n", 1, "local-time@2*1"},
		"another GCP service": {`{"protoPayload":{"serviceName":"compute.googleapis.com"}}` + "\n" + e + "\n", 1, ""},
	} {
		if got := read(t, piped([]byte(c.text)), "-"); len(got.records) != c.records || got.topics() != c.topics {
			t.Errorf("%s: %d records, notes %q", name, len(got.records), got.topics())
		}
	}
}

func TestGKERefusalAndDryRun(t *testing.T) {
	entry := `{"insertId":"a","timestamp":"2027-01-02 14:02:20.5+0100","labels":{"command.gke.io/dryRun":""},"protoPayload":{"methodName":"io.k8s.core.v1.namespaces.finalize.update",
		"resourceName":"core/v1/namespaces/shop/finalize","status":{"code":3,"message":"INVALID_ARGUMENT"},
		"response":{"@type":"core.k8s.io/v1.Status","code":422.0,"kind":"Status","message":"invalid"}}}`
	got := string(read(t, piped([]byte(entry)), "-").records[0].Data)
	for _, want := range []string{
		`"requestURI":"?dryRun=All"`, `"stageTimestamp":"2027-01-02T13:02:20.5Z"`, `"responseStatus":{"code":422,"message":"invalid"}`, `"responseObject":{"code":422,`,
		`{"namespace":"shop","apiVersion":"v1","resource":"namespaces","name":"shop","subresource":"finalize"}`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestObjects(t *testing.T) {
	const pod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`
	const item = "- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: a\n"
	var manyLines []int64
	for i := range 10_000 {
		manyLines = append(manyLines, int64(3+4*i))
	}
	for name, c := range map[string]struct {
		text  string
		lines []int64
	}{
		"json":       {"\n" + pod, []int64{2}},
		"json lines": {pod + "\n" + pod + "\n", []int64{1, 2}},
		"json list":  {`{"apiVersion":"v1","items":[` + "\n" + pod + ",\n" + pod + "\n" + `],"kind":"List","metadata":{}}`, []int64{2, 3}},
		"typed list": {`{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"a"}}]}`, []int64{1}},
		"manifests":  {"# a\n---\n---\napiVersion: v1\nkind: Pod\nmetadata: {name: a}\n--- " + pod, []int64{4, 7}},
		"yaml list":  {"apiVersion: v1\nitems:\n" + item + item + "kind: List\n", []int64{3, 7}},
		"large list": {"apiVersion: v1\nitems:\n" + strings.Repeat(item, len(manyLines)) + "kind: List\nmetadata: {}\n", manyLines},
	} {
		got := read(t, piped([]byte(c.text)), "-")
		var lines []int64
		for _, r := range got.records {
			if lines = append(lines, r.Line); r.Form != record.Object || strings.ReplaceAll(string(r.Data), "\n", "") != pod {
				t.Fatalf("%s: form %d: %s", name, r.Form, r.Data)
			}
		}
		if !slices.Equal(lines, c.lines) || len(got.notes) > 0 {
			t.Errorf("%s: lines %v, notes %v", name, lines, got.notes)
		}
	}
}
