package yamljson

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	kubeyaml "sigs.k8s.io/yaml"
)

var samples = []string{
	"a: [yes, No, on, OFF, y, 'yes', \"no\", !!str on, true, ~, null, '']\n",
	"a: [1, -0, 010, 0x1f, 0o17, 1_000, +3, 1e3, .5, 1.0, 18446744073709551615, 1:30, 2027-01-02]\n",
	"on: 1\n2: b\n'3': c\n",
	"a: |\n  ---\n  yes\nb: >-\n  x\n  y\nc: !!binary aGk=\nd: |-\n  yes\n",
	"base: &b {p: 1, q: 2}\nafter: {<<: *b, p: 3}\nbefore: {p: 3, <<: *b}\nmany: {<<: [*b, {p: 9, r: 9}]}\nsame: *b\n",
}

func TestAgreesWithKubernetes(t *testing.T) {
	for _, text := range samples {
		var got, want any
		if err := kubeyaml.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		for document, err := range Documents([]byte(text)) {
			if err := errors.Join(err, json.Unmarshal(document.JSON, &got)); err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestKeepsLinesAndRepeatedKeys(t *testing.T) {
	const text = "# c\n---\n\na: 1\n# c\na:\n- &x {p: 1}\n- <<: *x\n  p: 2\n---\n---\nb: *secret\n...\nc: |\n  x\nd: 1\n"
	var got []string
	for document, err := range Documents([]byte(text)) {
		got = append(got, fmt.Sprintf("%d %s %v", document.Line, document.JSON, err))
	}
	want := []string{"4 {\"a\":1,\n\n\"a\":\n[{\"p\":1},\n{\n\"p\":2}]} <nil>", "11  line 11: unknown anchor", "14 {\"c\":\"x\\n\",\n\n\"d\":1} <nil>"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLimits(t *testing.T) {
	aliases, merges := "a0: &a0 [x]\n", "a0: &a0 {}\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for _, text := range []string{aliases, merges, "&a [*a]", "&a {<<: *a}", strings.Repeat("a", MaxDocument+1)} {
		var last error
		for _, last = range Documents([]byte(text)) { //nolint:revive // only the last matters
		}
		if !errors.Is(last, ErrLimit) {
			t.Errorf("%.20q gave %v", text, last)
		}
	}
}

func FuzzDocuments(f *testing.F) {
	for _, text := range samples {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for document, err := range Documents(text) {
			if err == nil && (!json.Valid(document.JSON) || document.Line < 1) {
				t.Fatalf("line %d: %q", document.Line, document.JSON)
			}
		}
	})
}
