package export

import (
	"bytes"
	"cmp"
	"io"
	"runtime"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/yaml"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// ObjectTable writes a line for each object.
func ObjectTable(w io.Writer, versions []report.Version, style Style) error {
	rows := [][]cell{headings("NAMESPACE", "NAME", "REVISION", "WRITTEN", "USER")}
	for i := range versions {
		v := &versions[i]
		rows = append(rows, []cell{
			{plain, cmp.Or(v.Namespace, "-")}, {plain, objectName(v)}, {plain, cmp.Or(number(v.Revision), "-")},
			{plain, cmp.Or(stamp(v.Time), "-")}, {plain, cmp.Or(v.User, "-")},
		})
	}
	s, widths := screen{style: style}, measure(rows)
	for _, row := range rows {
		s.row(widths, row)
	}
	return s.flush(w)
}

// ObjectNames writes each object's name as kubectl does: deployment.apps/checkout.
func ObjectNames(w io.Writer, versions []report.Version) error {
	var s screen
	for i := range versions {
		s.line("", cell{plain, objectName(&versions[i])})
	}
	return s.flush(w)
}

func objectName(v *report.Version) string {
	return strings.ToLower(v.Kind) + around(".", v.Group, "") + "/" + v.Name
}

// ObjectsJSON writes a List of the objects or, if single, the one object itself.
func ObjectsJSON(w io.Writer, versions []report.Version, single bool) error {
	if single {
		return writeJSON(w, indented, jsontext.Value(versions[0].Content))
	}
	items := make([]jsontext.Value, len(versions))
	for i := range versions {
		items[i] = jsontext.Value(versions[i].Content)
	}
	return writeJSON(w, indented, struct {
		APIVersion string           `json:"apiVersion"`
		Kind       string           `json:"kind"`
		Items      []jsontext.Value `json:"items"`
	}{"v1", "List", items})
}

// ObjectsYAML is ObjectsJSON in YAML.
func ObjectsYAML(w io.Writer, versions []report.Version, single bool) error {
	if single {
		_, err := w.Write(toYAML(versions[0].Content))
		return err
	}
	parts := make([][]byte, len(versions))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range versions {
		group.Go(func() error {
			item := bytes.TrimSuffix(toYAML(versions[i].Content), []byte("\n"))
			parts[i] = append([]byte("\n- "), bytes.ReplaceAll(item, []byte("\n"), []byte("\n  "))...)
			return nil
		})
	}
	err := group.Wait()
	parts = append([][]byte{[]byte("apiVersion: v1\nkind: List\nitems:" + onlyIf(len(parts) == 0, " []"))}, append(parts, []byte("\n"))...)
	for i := 0; i < len(parts) && err == nil; i++ {
		_, err = w.Write(parts[i])
	}
	return err
}

// toYAML converts an object. One with text that a terminal would obey or hide,
// which the YAML writer lets stand, stays JSON, which is YAML too.
func toYAML(object []byte) []byte {
	escaped := escapeInvisible(object)
	if text, err := yaml.JSONToYAML(object); err == nil && len(escaped) == len(object) {
		return text
	}
	return append(escaped, '\n')
}
