package parquet

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"pgregory.net/rapid"

	"github.com/lacuna-k8s/lacuna/export/internal/sample"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

const ordinary = sample.Incident("")

var allFiles = []string{changesFile, coverageFile, findingsFile}

func options(t testing.TB) Options {
	return Options{Dir: t.TempDir(), Cluster: "prod-eu", Date: sample.At(0), ScanTime: sample.At(70)}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeAll(t testing.TB, o Options, r *report.Report, changes []report.Change) {
	t.Helper()
	out, err := NewChanges(o)
	must(t, err)
	defer out.Abort()
	must(t, errors.Join(out.Write(changes), out.Commit(), Write(o, r)))
}

// files returns the content of each file below dir.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		found[path] = string(content)
		return err
	}))
	return found
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(files(t, dir))); !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func open(t *testing.T, path string) *parquet.File {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	must(t, err)
	return file
}

func read[Row any](t *testing.T, dir, name string) []Row {
	t.Helper()
	rows, err := parquet.ReadFile[Row](filepath.Join(dir, name))
	must(t, err)
	return rows
}

func TestTablesSayWhatTheyAre(t *testing.T) {
	o := options(t)
	writeAll(t, o, ordinary.Report(), ordinary.Changes())
	for _, name := range allFiles {
		file := open(t, filepath.Join(o.Dir, name))
		if version, _ := file.Lookup("lacuna.schema_version"); version != "1" {
			t.Errorf("%s has version %q", name, version)
		}
		for _, column := range file.Metadata().RowGroups[0].Columns {
			if column.MetaData.Codec != format.Zstd {
				t.Errorf("%s: %s is compressed with %s", name, column.MetaData.PathInSchema, column.MetaData.Codec)
			}
		}
	}
}

func TestCleanScanWritesEmptyTables(t *testing.T) {
	o := options(t)
	writeAll(t, o, &report.Report{}, nil)
	for name, want := range map[string]int64{findingsFile: 0, changesFile: 0, coverageFile: 1} {
		if got := open(t, filepath.Join(o.Dir, name)).NumRows(); got != want {
			t.Errorf("%s has %d rows, want %d", name, got, want)
		}
	}
}

func TestRerunReplacesItsOwnFilesOnly(t *testing.T) {
	o := options(t)
	o.Partition = true
	neighbour, tomorrow := o, o
	neighbour.Cluster, tomorrow.Date = "prod-us", o.Date.AddDate(0, 0, 1)
	for _, o := range []Options{o, neighbour, tomorrow} {
		writeAll(t, o, ordinary.Report(), ordinary.Changes())
	}
	const own = "cluster=prod-eu/date=2026-03-01/"
	must(t, os.WriteFile(filepath.Join(o.Dir, own, ".notes.tmp"), nil, 0o644))
	want := files(t, o.Dir)

	o.ScanTime = o.ScanTime.Add(time.Hour)
	must(t, Write(o, &report.Report{}))
	got := files(t, o.Dir)
	for _, name := range []string{own + findingsFile, own + coverageFile} {
		if got[name] == want[name] {
			t.Errorf("%s was not replaced", name)
		}
		want[name] = got[name]
	}
	delete(want, own+changesFile)
	if !maps.Equal(want, got) {
		t.Errorf("the folder holds %q", slices.Sorted(maps.Keys(got)))
	}
}

func TestOthersFilesAreNeverReplaced(t *testing.T) {
	for name, test := range map[string]struct {
		plant func(t *testing.T, o Options, path string)
		want  string
	}{
		"not Parquet": {func(t *testing.T, _ Options, path string) { must(t, os.WriteFile(path, []byte("mine"), 0o644)) }, "not a table that lacuna wrote"},
		"another program's": {func(t *testing.T, _ Options, path string) {
			must(t, parquet.WriteFile(path, []struct{ N int }{{1}}))
		}, "not a table that lacuna wrote"},
		"another cluster's": {func(t *testing.T, o Options, _ string) {
			o.Cluster = "prod-us"
			writeAll(t, o, ordinary.Report(), nil)
		}, `of cluster "prod-us"`},
	} {
		t.Run(name, func(t *testing.T) {
			o := options(t)
			test.plant(t, o, filepath.Join(o.Dir, changesFile))
			test.plant(t, o, filepath.Join(o.Dir, coverageFile))
			before := files(t, o.Dir)
			_, changesErr := NewChanges(o)
			for _, err := range []error{changesErr, Write(o, ordinary.Report())} {
				if err == nil || !strings.Contains(err.Error(), test.want) {
					t.Errorf("got %v, want %q", err, test.want)
				}
			}
			if !maps.Equal(before, files(t, o.Dir)) {
				t.Error("the folder changed")
			}

			must(t, errors.Join(os.Remove(filepath.Join(o.Dir, coverageFile)), os.RemoveAll(filepath.Join(o.Dir, findingsFile))))
			must(t, Write(o, ordinary.Report()))
			if files(t, o.Dir)[changesFile] != before[changesFile] {
				t.Error("their changes.parquet was taken for a stale one")
			}
		})
	}
}

func TestKilledRunLeavesNoTable(t *testing.T) {
	o := options(t)
	killed, err := NewChanges(o)
	must(t, err)
	must(t, errors.Join(killed.Write(ordinary.Changes()), killed.table.draft.Close()))
	if left := slices.Collect(maps.Keys(files(t, o.Dir))); len(left) != 1 || left[0][0] != '.' || strings.HasSuffix(left[0], ".parquet") {
		t.Errorf("a reader could take %q for data", left)
	}
	must(t, Write(o, ordinary.Report()))
	wantFiles(t, o.Dir, coverageFile, findingsFile)
}

func TestAnyLabelIsOneFolder(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"..", "../../etc", `a\b`, "C:", "a=b", "a b+c", "100%", "NULL", "end.", "__HIVE_DEFAULT_PARTITION__"})
	portable := regexp.MustCompile(`^[\w.~%-]*[\w~-]$`)
	rapid.Check(t, func(t *rapid.T) {
		label := rapid.OneOf(awkward, rapid.StringN(1, 20, -1)).Draw(t, "label")
		value := partitionValue(label)
		if decoded, err := url.PathUnescape(value); err != nil || decoded != label || !portable.MatchString(value) || value == partitionValue("") {
			t.Fatalf("%q became %q", label, value)
		}
	})
}

// The files in testdata/v1 are never rewritten: data sets hold their like.
func TestVersion1StillOpens(t *testing.T) {
	const old = "testdata/v1"
	o := options(t)
	must(t, os.CopyFS(o.Dir, os.DirFS(old)))
	writeAll(t, o, ordinary.Report(), ordinary.Changes())
	for _, name := range allFiles {
		was, is := open(t, filepath.Join(old, name)).Schema(), open(t, filepath.Join(o.Dir, name)).Schema()
		for _, path := range was.Columns() {
			then, _ := was.Lookup(path...)
			if now, ok := is.Lookup(path...); !ok || !parquet.EqualNodes(then.Node, now.Node) {
				t.Errorf("%s: column %s has gone or changed its type", name, path)
			}
		}
	}
	f, c, input := read[findingRow](t, old, findingsFile)[0], read[changeRow](t, old, changesFile)[1], read[coverageRow](t, old, coverageFile)[1]
	got := []string{f.ID, f.Keys[0], f.Time.UTC().Format(time.RFC3339Nano), *c.User, c.KeysRemoved[0], *input.Checksum}
	if diff := cmp.Diff([]string{"3f9a12bc45de", "name=DB_HOST", "2026-03-01T10:20:00.123456Z", "bob", "name=DB_HOST", "verified"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryJSONFieldHasAColumn(t *testing.T) {
	for record, schema := range map[reflect.Type]*parquet.Schema{
		reflect.TypeFor[finding.Finding]():  parquet.SchemaOf(findingRow{}),
		reflect.TypeFor[finding.Affected](): parquet.SchemaOf(affectedRow{}),
		reflect.TypeFor[finding.Source]():   parquet.SchemaOf(sourceRow{}),
		reflect.TypeFor[report.Change]():    parquet.SchemaOf(changeRow{}),
		reflect.TypeFor[report.Input]():     parquet.SchemaOf(coverageRow{}),
		reflect.TypeFor[report.Note]():      parquet.SchemaOf(coverageRow{}),
	} {
		for _, field := range reflect.VisibleFields(record) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.Anonymous && name != "-" && name != "edits" &&
				!slices.ContainsFunc(schema.Fields(), func(column parquet.Field) bool { return column.Name() == name }) {
				t.Errorf("%s.%s has no column", record, field.Name)
			}
		}
	}
}

func TestUnknownsAreNullInAnyPattern(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		pattern := rapid.SliceOfN(rapid.Bool(), 1, 200).Draw(rt, "known")
		r := report.Report{Findings: make([]finding.Finding, len(pattern))}
		for i, isKnown := range pattern {
			if isKnown {
				r.Findings[i].Write = ordinary.Changes()[0].Write
			}
		}
		var file bytes.Buffer
		must(t, parquet.Write(&file, findingRows(Options{}, r.Findings)))
		rows, err := parquet.Read[findingRow](bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil || len(rows) != len(pattern) {
			rt.Fatalf("%d rows, %v", len(rows), err)
		}
		for i, row := range rows {
			if got := []bool{row.User != nil, row.Time != nil, row.Revision != nil}; slices.Contains(got, !pattern[i]) {
				rt.Fatalf("row %d: user, time and revision are set: %v", i, got)
			}
		}
	})
}
