package export_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

func TestEditLines(t *testing.T) {
	for _, test := range []struct {
		name          string
		op            report.Op
		before, after string
		want          []string
	}{
		{"a string is not a number", report.Changed, `80`, `"80"`, []string{`- 80`, `+ "80"`}},
		{"a string is not a null", report.Changed, `null`, `"null"`, []string{`- null`, `+ "null"`}},
		{"blanks show", report.Changed, `""`, `"a "`, []string{`- ""`, `+ "a "`}},
		{"a final line break shows", report.Changed, `"a"`, `"a\n"`, []string{`- a`, `+ "a\n"`}},
		{"big numbers keep their digits", report.Added, ``, `9007199254740993`, []string{`+ 9007199254740993`}},
		{"order and repeated keys stay", report.Removed, `{"b":1,"a":{},"b":[]}`, ``, []string{`- b: 1`, `- a: {}`, `- b: []`}},
		{"a list of scalars takes one line", report.Changed, `[1, 5, null, null]`, `[1,5]`, []string{`- [1, 5, null, null]`, `+ [1,5]`}},
		{"nesting", report.Added, ``, `{"env":[{"name":"A","from":{"key":"k"}},null],"z":true}`,
			[]string{`+ env:`, `+   - name: A`, `+     from:`, `+       key: k`, `+   - null`, `+ z: true`}},
		{"one line of a long text", report.Changed, `"1\n2\n3\n4\nold\n6\n7\n8\n9\n"`, `"1\n2\n3\n4\nnew\n6\n7\n8\n9\n"`, []string{
			`- …`, `-   3`, `-   4`, `-   old`, `-   6`, `-   7`, `- …`,
			`+ …`, `+   3`, `+   4`, `+   new`, `+   6`, `+   7`, `+ …`,
		}},
		{"withheld values", report.Removed, ``, ``, []string{`- …`}},
		{"broken JSON", report.Added, ``, "{\"a\":[\x1b", []string{`+ {"a":[\x1b`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			want := []export.Line{{Text: "spec.x"}}
			for _, text := range test.want {
				want = append(want, export.Line{Op: map[byte]report.Op{'-': report.Removed, '+': report.Added}[text[0]], Text: text})
			}
			got := export.EditLines(report.Edit{Op: test.op, Path: "spec.x", Before: []byte(test.before), After: []byte(test.after)})
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDeepValueStaysSmall(t *testing.T) {
	const depth = 5000
	value := strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
	lines := export.EditLines(report.Edit{Op: report.Added, After: []byte(value)})
	if last := lines[len(lines)-1].Text; len(lines) != depth+1 || len(last) > 100 {
		t.Errorf("%d lines, the last of %d bytes", len(lines), len(last))
	}
}
