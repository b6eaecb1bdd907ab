package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"

	"github.com/lacuna-k8s/lacuna/decode/crypt"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

func generic(t *testing.T, text []byte) any {
	t.Helper()
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// withoutZeroTimes drops creationTimestamp: null, which servers have written and omitted by turns.
var withoutZeroTimes = cmp.FilterPath(func(p cmp.Path) bool {
	step, ok := p.Last().(cmp.MapIndex)
	return ok && step.Key().String() == "creationTimestamp" && !func() bool { a, b := step.Values(); return a.IsValid() && b.IsValid() }()
}, cmp.Ignore())

func TestEveryBuiltinKindDecodesAsKubernetesEncodesIt(t *testing.T) {
	serializer := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	filler := randfill.NewWithSeed(1).NilChance(0.3).NumElements(1, 2).MaxDepth(14).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(5000), resource.DecimalSI)
		},
		func(v *intstr.IntOrString, c randfill.Continue) {
			*v = intstr.Parse([]string{"80", "-1", "http", "0"}[c.Intn(4)])
		},
		func(f *metav1.FieldsV1, _ randfill.Continue) { _ = f.UnmarshalJSON([]byte(`{"f:spec":{}}`)) },
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte(`{"a":[1,null]}`) },
		func(m *metav1.TypeMeta, _ randfill.Continue) { *m = metav1.TypeMeta{} },
	)
	kinds := 0
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if schema.Builtin(kind.GroupVersion().String(), kind.Kind) == nil {
			continue
		}
		kinds++
		for range 4 {
			object := reflect.New(goType).Interface().(runtime.Object)
			filler.Fill(object)
			object.GetObjectKind().SetGroupVersionKind(kind)
			var stored bytes.Buffer
			if err := serializer.Encode(object, &stored); err != nil {
				t.Fatal(kind, err)
			}
			served, _, err := serializer.Decode(stored.Bytes(), nil, nil)
			if err != nil {
				t.Fatal(kind, err)
			}
			want, _ := json.Marshal(served)
			var d Decoder
			got, err := d.Value(stored.String())
			if err != nil {
				t.Fatal(kind, err)
			}
			if diff := cmp.Diff(generic(t, want), generic(t, got.AppendJSON(nil))); diff != "" || d.Err != nil || d.Partial {
				t.Fatalf("%v: error %v, partial %v\n%s", kind, d.Err, d.Partial, diff)
			}
		}
	}
	if kinds < 150 {
		t.Errorf("only %d kinds have a schema", kinds)
	}
}

// shared returns a path in the folder of large and third-party samples.
func shared(t *testing.T, path string) string {
	path = filepath.Join("..", "..", "shared", path)
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("there is no ../shared")
	}
	return path
}

func TestPublicFixturesOfOldAndNewVersions(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(shared(t, "samples/public/k8s-api"), "*", "*.pb"))
	if len(paths) != 17 {
		t.Fatalf("found %d fixtures", len(paths))
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			stored, _ := os.ReadFile(path)
			text, _ := os.ReadFile(strings.TrimSuffix(path, ".pb") + ".json")
			var d Decoder
			got, err := d.Value(string(stored))
			if err != nil {
				t.Fatal(err)
			}
			want := d.JSON(string(text))
			known := schema.Builtin(want.Get("apiVersion").Text(), want.Get("kind").Text())
			if known == nil {
				known = schema.Unknown()
			}
			whole := want.String()
			want = onlyKnown(want, known)
			if diff := cmp.Diff(want.Value(), got.Value(), withoutZeroTimes); diff != "" {
				t.Error(diff)
			}
			if lost := len(want.String()) < len(whole); lost != d.Partial {
				t.Errorf("fields are gone: %v, but Partial is %v", lost, d.Partial)
			}
		})
	}
}

// onlyKnown drops the fields that the current Go types no longer have.
func onlyKnown(node *tree.Node, t *schema.Type) *tree.Node {
	var kept []tree.Node
	switch {
	case t.Shape == schema.List && node.Kind() == tree.Array:
		for _, entry := range node.Entries() {
			kept = append(kept, *onlyKnown(&entry, t.Elem))
		}
		return tree.NewArray(kept...)
	case t.Shape == schema.Struct && node.Kind() == tree.Object:
		for _, m := range node.Members() {
			if f := t.Field(m.Name); f != nil {
				kept = append(kept, onlyKnown(&m, f.Type).Named(m.Name))
			}
		}
		return tree.NewObject(kept...)
	}
	return node
}

func TestKeysNameTheirObjects(t *testing.T) {
	for key, want := range map[string]Ref{
		"/registry/deployments/shop/web":                               {"", "deployments", "shop", "web"},
		"/registry/services/specs/shop/web":                            {"", "services", "shop", "web"},
		"/registry/services/endpoints/shop/web":                        {"", "endpoints", "shop", "web"},
		"/registry/minions/node-1":                                     {"", "nodes", "", "node-1"},
		"/registry/controllers/shop/web":                               {"", "replicationcontrollers", "shop", "web"},
		"/registry/ingress/shop/web":                                   {"", "ingresses", "shop", "web"},
		"/registry/example.com/routes/shop/web":                        {"example.com", "routes", "shop", "web"},
		"/registry/example.com/zones/north":                            {"example.com", "zones", "", "north"},
		"/registry/apiextensions.k8s.io/customresourcedefinitions/a.b": {"", "customresourcedefinitions", "", "a.b"},
		"/kubernetes.io/pods/shop/web":                                 {"", "pods", "shop", "web"},
		"/prod/registry/pods/shop/web":                                 {"", "pods", "shop", "web"},
	} {
		if got, standard := refOfKey(key); got != want || !standard {
			t.Errorf("%s names %v (standard: %v), not %v", key, got, standard, want)
		}
	}
}

func TestStoredValues(t *testing.T) {
	custom := map[string]any{"apiVersion": "example.com/v1", "kind": "Route", "metadata": map[string]any{"name": "web", "uid": "u1"}}
	asJSON, _ := json.Marshal(custom)
	asCBOR, _ := cbor.Marshal(custom)
	const key = "/registry/example.com/routes/shop/web"
	for name, test := range map[string]struct {
		key, value string
		want       error
	}{
		"JSON":                   {key, string(asJSON), nil},
		"CBOR":                   {key, cborMagic + strings.TrimPrefix(string(asCBOR), cborMagic), nil},
		"a custom prefix":        {"/east/example.com/routes/shop/web", string(asJSON), nil},
		"torn JSON":              {key, string(asJSON[:30]), tree.ErrJSON},
		"torn protobuf":          {key, protobufMagic + "\x0a\x7f", tree.ErrProtobuf},
		"noise":                  {key, "\x01\x02", ErrEncoding},
		"ciphertext":             {key, "k8s:enc:aescbc:v1:key1:0123456789abcdef", crypt.ErrNoKey},
		"another program's data": {"/calico/ipam/v2/host", "\x01\x02", ErrIrrelevant},
		"not an object":          {"/registry/health/check", `{"health":"true"}`, ErrIrrelevant},
	} {
		var c Change
		err := new(Decoder).Decode(&record.Record{Form: record.Revision, Key: []byte(test.key), Data: []byte(test.value), Revision: 7}, &c)
		if !errors.Is(err, test.want) || err == nil && (c.UID != "u1" || c.Kind != "Route" || c.Revision != 7 || c.Name != "web") {
			t.Errorf("%s: got %v and %+v", name, err, c)
		}
	}
}

func FuzzStoredValue(f *testing.F) {
	f.Add([]byte(`{"kind":"A","metadata":{"name":"a","name":"b"},"spec":{"x":[1,{"y":"\u00e9"}]}}`))
	var pod bytes.Buffer
	object, _, _ := scheme.Codecs.UniversalDeserializer().Decode([]byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"labels":{"a":"b"}},
		"spec":{"containers":[{"name":"a","resources":{"limits":{"cpu":"1"}},"livenessProbe":{"tcpSocket":{"port":80}}}]}}`), nil, nil)
	_ = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(object, &pod)
	f.Add(pod.Bytes())
	f.Fuzz(func(t *testing.T, value []byte) {
		var d Decoder
		object, err := d.Value(jsonwalk.View(value))
		if err != nil {
			return
		}
		text := object.AppendJSON(nil)
		if d.Err == nil && json.Valid(value) && !cmp.Equal(generic(t, value), generic(t, text)) {
			t.Fatalf("%q was read as %s", value, text)
		}
	})
}
