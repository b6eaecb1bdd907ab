package jsonwalk

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
)

// tokens walks every value, and checks on the way that skipping a container ends where entering it does.
func tokens(t *testing.T, c *Cursor, out []string) []string {
	first := c.Peek()
	start, skipper := c.at, *c
	switch first {
	case '{':
		c.Enter('{')
		out = append(out, "{")
		for name, ok := c.Member(); ok; name, ok = c.Member() {
			out = tokens(t, c, append(out, name))
		}
		out = append(out, "}")
	case '[':
		c.Enter('[')
		out = append(out, "[")
		for c.Element() {
			out = tokens(t, c, out)
		}
		out = append(out, "]")
	case '"':
		return append(out, c.String())
	default:
		return append(out, c.Skip())
	}
	skipper.Skip()
	if !c.failed && jsontext.Value(c.text[start:c.at]).IsValid(jsontext.AllowDuplicateNames(true)) {
		if portable := portableEnd(c.text, start+1, first); skipper.at != c.at || portable != c.at {
			t.Fatalf("container at %d of %q ends at %d, but skipping says %d and the portable code %d", start, c.text, c.at, skipper.at, portable)
		}
	}
	return out
}

func checkAgainstJSONText(t *testing.T, text string) {
	if len(text) >= blockSize {
		if block := (*[blockSize]byte)(Bytes(text)); specials(block) != portableSpecials(block) {
			t.Fatalf("the two searches differ on %q", block)
		}
	}
	c := New(text)
	got := tokens(t, &c, nil)
	if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return
	}
	var want []string
	strict := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	for token, err := strict.ReadToken(); err == nil; token, err = strict.ReadToken() {
		want = append(want, token.String())
	}
	if diff := cmp.Diff(want, got); diff != "" || !c.Done() {
		t.Fatalf("walking %q: done is %v\n%s", text, c.Done(), diff)
	}
}

func FuzzAgreesWithJSONText(f *testing.F) {
	f.Add(`{"a":[1,-2.5e3,true,null,{"b":"\\\"}\u00e9\n"}], "a" : {}}`)
	f.Add(`["` + strings.Repeat(`\\`, 31) + `\"]",[[]],"` + strings.Repeat("x", 70) + `"]`)
	f.Fuzz(checkAgainstJSONText)
}

func randomValue(random *rand.Rand, depth int) any {
	text := func() string {
		var s strings.Builder
		for range random.IntN(40) {
			s.WriteString([]string{`\`, `\`, `"`, "{", "}", "[", "]", "a", "é", "\n", "<"}[random.IntN(11)])
		}
		return s.String()
	}
	switch kind := random.IntN(5); {
	case depth == 0 || kind == 0:
		return []any{text(), random.NormFloat64(), nil, true}[random.IntN(4)]
	case kind <= 2:
		object := map[string]any{}
		for range random.IntN(4) {
			object[string(rune('a'+random.IntN(26)))] = randomValue(random, depth-1)
		}
		return object
	default:
		list := []any{}
		for range random.IntN(4) {
			list = append(list, randomValue(random, depth-1))
		}
		return list
	}
}

func TestRandomDocumentsAndTheirTornPrefixes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2000 {
		data, _ := json.Marshal(map[string]any{"v": randomValue(random, 7)})
		if i%4 == 0 {
			var indented bytes.Buffer
			_ = json.Indent(&indented, data, "", "\t")
			data = indented.Bytes()
		}
		checkAgainstJSONText(t, string(data))
		torn := New(string(data[:random.IntN(len(data))]))
		if torn.Skip(); !torn.Failed() {
			t.Fatalf("the torn text %q passed", torn.text)
		}
	}
}

func TestMalformedStructureFails(t *testing.T) {
	for _, text := range []string{`{"a":1 "b":2}`, `{,"a":1}`, `{"a"}`, `{a:1}`, `[1,]`, `[tru]`, `{"a":1,}`, `[1}`, `{"a":1}{`, `[-]`} {
		c := New(text)
		if tokens(t, &c, nil); c.Done() {
			t.Errorf("%s passed", text)
		}
	}
}

func BenchmarkSkip(b *testing.B) {
	text := "{" + strings.Repeat(`"f:env":{".":{},"k:{\"name\":\"A\"}":{"f:name":{}}},"image":"registry.example/app:1",`, 200) + `"z":0}`
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		c := New(text)
		c.Skip()
	}
}
