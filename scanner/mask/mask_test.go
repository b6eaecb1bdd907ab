package mask_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/mask"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// In these objects SECRET is what a Secret holds, VALUE is any other value, and KEY is a name that must stay.
const (
	secret = `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"KEY"},"data":{"a":"SECRET"}}`
	pod    = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"},"spec":{"containers":[{"name":"app","args":["VALUE"],"env":[{"name":"KEY","value":"VALUE"}]}]}}`
	holder = `{"apiVersion":"lab.example/v1","kind":"Holder","metadata":{"name":"h"},"spec":{"note":"VALUE","template":` + secret + `}}`
)

func annotated(kind, text string) string {
	value, _ := json.Marshal(text)
	return `{"apiVersion":"v1","kind":"` + kind + `","metadata":{"annotations":{"KEY":` + string(value) + `}}}`
}

func change(object, patch string) *timeline.Change {
	var reader tree.Reader
	c := new(timeline.Change)
	c.Object = reader.JSON(object)
	c.Kind = c.Object.Get("kind").Text()
	c.Ref = decode.Ref{Resource: strings.ToLower(c.Kind) + "s", Name: c.Object.At("metadata", "name").Text()}
	if c.Type = schema.Builtin("v1", c.Kind); c.Type == nil {
		c.Group, c.Type = "lab.example", schema.Undefined()
	}
	if patch != "" {
		c.Verb, c.Request = "patch", reader.JSON(patch)
	}
	return c
}

// check holds one way of showing a text to all three levels.
func check(t *testing.T, text string, show func(report.Reveal) *tree.Node) {
	t.Helper()
	for marker, from := range map[string]report.Reveal{"KEY": report.NoValues, "VALUE": report.OrdinaryValues, "SECRET": report.AllValues} {
		for reveal := report.NoValues; reveal <= report.AllValues; reveal++ {
			if got := show(reveal).String(); strings.Contains(got, marker) != (strings.Contains(text, marker) && reveal >= from) {
				t.Errorf("at level %d, %s is wrongly shown or hidden in %s", reveal, marker, got)
			}
		}
	}
}

func TestObjects(t *testing.T) {
	for name, object := range map[string]string{
		"env and args":             pod,
		"ConfigMap":                `{"apiVersion":"v1","kind":"ConfigMap","data":{"KEY":"VALUE"},"binaryData":{"b":"VALUE"}}`,
		"Secret":                   secret,
		"stringData":               `{"apiVersion":"v1","kind":"Secret","stringData":{"KEY":"SECRET"}}`,
		"annotation":               annotated("Pod", "VALUE"),
		"Secret's annotation":      annotated("Secret", "SECRET"),
		"copied Secret manifest":   annotated("Pod", secret),
		"Helm release":             `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"sh.helm.release.v1.web.v1"},"data":{"KEY":"SECRET"}}`,
		"misspelt field":           `{"apiVersion":"v1","kind":"Pod","spec":{"containers":[{"name":"KEY","evn":[{"name":"a","vaule":"VALUE"}]}]}}`,
		"misspelt field of Secret": `{"apiVersion":"v1","kind":"Secret","metadata":{"data":{"a":"SECRET"}},"stringdata":{"KEY":"SECRET"}}`,
		"embedded Secret":          strings.Replace(holder, "KEY", "s", 1),
	} {
		t.Run(name, func(t *testing.T) {
			c := change(object, "")
			check(t, object, func(reveal report.Reveal) *tree.Node { return mask.Object(c, true, reveal) })
			if got, want := mask.Hides(c, report.OrdinaryValues), strings.Contains(object, "SECRET"); got != want {
				t.Errorf("Hides is %t", got)
			}
		})
	}
}

func TestValuesAtPaths(t *testing.T) {
	for _, c := range []struct{ object, path string }{
		{pod, "spec/containers/0/env/0"}, {pod, "spec/containers/0/env/0/value"}, {pod, "spec/containers/0/args/0"},
		{secret, "data"}, {secret, "data/a"}, {annotated("Secret", "SECRET"), "metadata/annotations/KEY"}, {holder, "spec/template/data/a"},
	} {
		one := change(c.object, "")
		path, _ := diff.ParsePath(strings.Split(c.path, "/"), one.Type, one.Object)
		value := path.Find(one.Object)
		check(t, value.String(), func(reveal report.Reveal) *tree.Node { return mask.Value(one, path, value, reveal) })
	}
}

func TestPatches(t *testing.T) {
	for _, c := range []struct{ object, patch string }{
		{pod, `{"spec":{"containers":[{"name":"app","$setElementOrder/env":[{"name":"KEY"}],"env":[{"name":"a","value":"VALUE"}]}]}}`},
		{pod, `[{"op":"add","path":"/spec/containers/0/env/-","value":{"name":"KEY","value":"VALUE"}}]`},
		{pod, `[{"op":"test","path":"/spec/containers/0/env/0/value","value":"VALUE"}]`},
		{pod, `[{"op":"add","path":"/spec/containers/0/evn","value":["VALUE"]}]`},
		{secret, `{"stringData":{"KEY":"SECRET"}}`},
		{secret, `[{"op":"add","path":"/data/KEY","value":"SECRET"},{"op":"add","path":"/dtaa","value":{"a":"SECRET"}}]`},
		{secret, `[{"op":"replace","path":"","value":` + secret + `}]`},
		{holder, `{"spec":{"note":"VALUE","template":{"data":{"KEY":"SECRET"}}}}`},
		{holder, `[{"op":"add","path":"/spec/template/data/KEY","value":"SECRET"}]`},
	} {
		one := change(c.object, c.patch)
		check(t, c.patch, func(reveal report.Reveal) *tree.Node { return mask.Request(one, reveal) })
	}
}
