package decode

import (
	"bytes"
	"encoding/json"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
)

func FuzzCBORAgreesWithKubernetes(f *testing.F) {
	seed, _ := cbor.Marshal(map[string]any{
		"numbers": []any{int64(0), int64(-1), int64(300), int64(math.MinInt64), 1.5, 100000.5, 0.1, 1e300},
		"others":  map[string]any{"": nil, "text": "a\"\n名", "bytes": []byte{0, 255}, "flags": []any{true, false}},
	})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, value []byte) {
		got, ok := cborToJSON(string(value))
		if ok && !json.Valid([]byte(got)) {
			t.Fatalf("%x became %s", value, got)
		}
		// What the server reads and writes again must come out as it would serve it.
		var content map[string]any
		if cbor.Unmarshal(value, &content) != nil {
			return
		}
		stored, _ := cbor.Marshal(content)
		want, _ := json.Marshal(content)
		if got, ok = cborToJSON(string(stored)); !ok {
			t.Fatalf("%x was refused", stored)
		}
		if diff := cmp.Diff(generic(t, want), generic(t, []byte(got))); diff != "" && !bytes.Contains(want, []byte(`\ufffd`)) {
			t.Fatal(diff)
		}
	})
}
