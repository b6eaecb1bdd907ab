package audit

import (
	"bytes"
	"testing"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

// A checker holds what is found in a chunk to the promises of Found.
type checker struct {
	*testing.T
	text []byte
}

func (c checker) Record(found Found) {
	c.Note(record.Note{}, found.Position)
	if !bytes.HasPrefix(found.Data, []byte("{")) || !bytes.HasSuffix(found.Data, []byte("}")) {
		c.Fatalf("not an object: %q", found.Data)
	}
	if found.Length == 0 {
		return
	}
	again := c.text[found.Offset:][:found.Length]
	if again[0] == '"' {
		again = Unquote(again)
	}
	if !bytes.Equal(again, found.Data) {
		c.Fatalf("found %q, but its place holds %q", found.Data, again)
	}
}

func (c checker) Note(_ record.Note, at Position) {
	if at.Offset < 0 || at.Offset > len(c.text) || at.Lines < 0 {
		c.Fatalf("%+v is outside a chunk of %d bytes", at, len(c.text))
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{
		nativePrefix + `/v1","auditID":"a","verb":"get"}` + "\n",
		"t stdout P {\"auditID\":\nt stdout F \"a\",\"verb\":\"get\"}\n",
		"[\n  {\n    \"log\": \"{\\\"auditID\\\":\\\"a\\\",\\\"verb\\\":\\\"get\\\"}\\n\"\n  },\n  {\n",
		`{"labels":{"a":"b"},"protoPayload":{"methodName":"io.k8s.a.update","resourceName":"core/v1/namespaces/a/pods/b","request":{"@type":"a","metadata":{}}}}`,
		`{"columns":[{"name":"AuditId"},{"name":"User"}],"rows":[["a","{}"]]}`,
		`{"AuditId":"a","Annotations":{"a":"b"},"StageReceivedTime":"2027-01-02 13:02:20"}`,
		"AuditId;User\na;{}\n",
		"a,b\n1,\"{\"\"auditID\"\":\"\"a\"\",\"\"verb\"\":1}\"\n",
		`{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{}}]}`,
		"apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata: {}\nkind: List\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		layout, err := Detect(text)
		if err != nil {
			return
		}
		var reader Reader
		var joined []byte
		for chunk, err := range Split(t.Context(), layout, text) {
			if err != nil || reader.Read(chunk, checker{t, chunk.Text}) != nil {
				return
			}
			joined = append(joined, chunk.Text...)
		}
		if !bytes.Equal(joined, text) {
			t.Fatalf("the chunks add up to %q", joined)
		}
	})
}
