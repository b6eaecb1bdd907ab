package storage

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lacuna-k8s/lacuna/storage/audit"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// A seen is a visited record, copied, and its place.
type seen struct {
	record.Record
	record.Place
}

type outcome struct {
	records []seen // by file, line and revision
	inputs  []record.Input
	notes   []record.Note
}

func (o outcome) damaged() bool {
	return slices.ContainsFunc(o.notes, func(n record.Note) bool { return n.Damage })
}

func (o outcome) topics() string {
	var topics []string
	for _, n := range o.notes {
		topics = append(topics, fmt.Sprintf("%s@%d*%d", n.Topic, n.Place.Line, n.Count))
	}
	return strings.Join(topics, " ")
}

// try reads, and fails the test unless Fetch gives back every visited record.
func try(t testing.TB, opts Options, paths ...string) (o outcome, _ error) {
	t.Helper()
	var mu sync.Mutex
	opts.Workers = cmp.Or(opts.Workers, 3)
	evidence, err := Read(t.Context(), paths, opts, func(_ int, r *record.Record) {
		kept := *r
		kept.Key, kept.Data = bytes.Clone(r.Key), bytes.Clone(r.Data)
		mu.Lock()
		defer mu.Unlock()
		o.records = append(o.records, seen{Record: kept})
	})
	if err != nil {
		return o, err
	}
	defer evidence.Close()
	for i, r := range o.records {
		if again := evidence.Fetch(r.Location); !reflect.DeepEqual(again, r.Record) {
			t.Fatalf("fetched %+v, but visited %+v", again, r.Record)
		}
		o.records[i].Place, o.records[i].Location = evidence.Place(r.Location), record.Location{}
	}
	slices.SortStableFunc(o.records, func(a, b seen) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Revision, b.Revision), bytes.Compare(a.Key, b.Key))
	})
	o.inputs, o.notes, err = evidence.Finish(t.Context())
	return o, err
}

func read(t testing.TB, opts Options, paths ...string) outcome {
	t.Helper()
	o, err := try(t, opts, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func piped(data []byte) Options { return Options{Stdin: bytes.NewReader(data)} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture returns a file of testdata, inflated.
func fixture(name string) []byte {
	data := must(os.ReadFile(filepath.Join("..", "testdata", name)))
	if strings.HasSuffix(name, ".gz") {
		return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data)))))
	}
	return data
}

func write(t testing.TB, path string, data []byte) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func tarred(data []byte) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for name, content := range map[string][]byte{"README": []byte("hello\n"), "evidence": data} {
		must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
		must(w.Write(content))
	}
	must(0, w.Close())
	return out.Bytes()
}

func zipped(data []byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(must(w.Create("member")).Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func sameRecords(t *testing.T, got, want []seen) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(got[i].Record, want[i].Record) || got[i].Line != want[i].Line {
			t.Fatalf("record %d differs, on line %d for %d", i, got[i].Line, want[i].Line)
		}
	}
}

func TestContainersChangeNothing(t *testing.T) {
	containers := map[string]func([]byte) []byte{
		"gzip":   gzipped,
		"zstd":   func(d []byte) []byte { return must(zstd.NewWriter(nil)).EncodeAll(d, nil) },
		"tar":    tarred,
		"zip":    zipped,
		"nested": func(d []byte) []byte { return gzipped(tarred(zipped(gzipped(d)))) },
	}
	for name, data := range map[string][]byte{
		"small log":      fixture("audit/native.log"),
		"large log":      bytes.Repeat(fixture("audit/native.log"), 600),
		"small snapshot": fixture("etcd/cbor.db.gz"),
		"large snapshot": fixture("corpus/seeds-1.34/history.db.gz"),
	} {
		want := read(t, Options{}, write(t, "plain", data))
		for container, pack := range containers {
			t.Run(name+" in "+container, func(t *testing.T) {
				packed := pack(data)
				for _, got := range []outcome{read(t, Options{}, write(t, "packed", packed)), read(t, piped(packed), "-")} {
					sameRecords(t, got.records, want.records)
					if got.damaged() {
						t.Errorf("notes: %v", got.notes)
					}
				}
			})
		}
	}
}

func TestCutContainerKeepsItsStart(t *testing.T) {
	log := fixture("corpus/seeds-1.34/audit.log.gz")
	for name, packed := range map[string][]byte{"gzip": gzipped(log), "tar": tarred(log), "tar.gz": gzipped(tarred(log))} {
		got := read(t, piped(packed[:len(packed)/2]), "-")
		if total := bytes.Count(log, []byte("\n")); len(got.records) < total/4 || !got.damaged() {
			t.Errorf("%s: %d of %d records, notes %v", name, len(got.records), total, got.notes)
		}
	}
}

func TestFolder(t *testing.T) {
	folder := t.TempDir()
	log := write(t, filepath.Join(folder, "logs", "audit.log"), fixture("audit/native.log"))
	write(t, filepath.Join(folder, "member", "snap", "db"), fixture("etcd/cbor.db.gz"))
	unrelated := map[string]string{
		"member/wal/0.wal":   "\x08\x00\x00\x00\x00\x00\x00\x84" + strings.Repeat("\x00", 2<<20),
		"empty":              "",
		"pod.log":            "started\n{\"level\":\"info\",\"msg\n",
		"legacy.log":         string(fixture("audit/legacy.log")),
		"keys.yaml":          string(fixture("etcd/encryption-config.yaml")),
		"kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: a}\n",
		"kubeconfig":         "apiVersion: v1\nkind: Config\nclusters: []\n",
		"policy.yaml":        "apiVersion: audit.k8s.io/v1\nkind: Policy\nmetadata: {name: a}\n",
		"template.yaml":      "apiVersion: v1\nkind: Pod\n{{- if .Values.a }}\nmetadata: {}\n",
	}
	for name, text := range unrelated {
		write(t, filepath.Join(folder, name), []byte(text))
	}
	got := read(t, Options{}, folder, log, log)
	events := slices.DeleteFunc(got.records, func(r seen) bool { return r.Form == record.Revision })
	if want := strings.TrimSpace(strings.Repeat("unrelated-file@0*1 ", len(unrelated))); len(events) != 3 || got.topics() != want {
		t.Errorf("%d events, notes %v", len(events), got.notes)
	}
}

func TestRefusals(t *testing.T) {
	nested := fixture("audit/native.log")
	for range maxContainers + 1 {
		nested = gzipped(nested)
	}
	for want, data := range map[string][]byte{
		"the file is empty":       {},
		"not an etcd snapshot":    []byte("hello\n"),
		"legacy text format":      fixture("audit/legacy.log"),
		"holds no etcd snapshot":  zipped([]byte("hello")),
		"nested more than 8 deep": nested,
		"nested more than 32":     []byte(strings.Repeat("[", 100) + `{"auditID":"a","verb":"get"}` + strings.Repeat("]", 100)),
		"longer than the limit":   bytes.Repeat(gzipped(bytes.Repeat([]byte("a"), 1<<20)), audit.MaxRecord>>20+1),
		"cut short":               gzipped(fixture("audit/native.log"))[:30],
		":3: nothing could be":    []byte("apiVersion: v1\nkind: Pod\nmetadata: a: b\n"),
	} {
		path := write(t, "input", data)
		if _, err := try(t, Options{}, path); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
	if _, err := try(t, Options{}, t.TempDir()); err == nil {
		t.Error("an empty folder was accepted")
	}
	if _, err := try(t, Options{}, "missing"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestExpansionIsLimited(t *testing.T) {
	m := &meter{read: 1000}
	m.expanded[1] = freeExpansion + 1000*maxExpansion - 1
	s := stream{ctx: t.Context(), from: strings.NewReader("ab"), content: &content{meter: m, depth: 1}}
	if _, err := s.Read(make([]byte, 1)); err != nil {
		t.Fatalf("at the limit: %v", err)
	}
	if _, err := s.Read(make([]byte, 1)); !errors.Is(err, errTooLarge) {
		t.Fatalf("past the limit: %v", err)
	}
}

func TestTemporaryFolder(t *testing.T) {
	small := gzipped(fixture("audit/native.log"))
	large, temp := bytes.Repeat(small, 600), t.TempDir()
	use := func(folder string) {
		t.Setenv("TMPDIR", folder)
		t.Setenv("TMP", folder)
	}
	use(temp)
	evidence := must(Read(t.Context(), []string{"-"}, piped(large), func(int, *record.Record) {}))
	defer evidence.Close()
	if left := must(os.ReadDir(temp)); len(left) > 0 && runtime.GOOS != "windows" {
		t.Errorf("the spool has a name: %v", left)
	}
	use(filepath.Join(temp, "missing"))
	read(t, piped(small), "-")
	if _, err := try(t, piped(large), "-"); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestCancelWhileStdinIsSilent(t *testing.T) {
	out, in := io.Pipe()
	defer in.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		must(in.Write([]byte("{")))
		cancel()
	}()
	if _, err := Read(ctx, []string{"-"}, Options{Stdin: out}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGuardCatchesTruncation(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file be cut")
	}
	path := write(t, "audit.log", bytes.Repeat(fixture("audit/native.log"), 100))
	var last record.Location
	evidence := must(Read(t.Context(), []string{path}, Options{Workers: 1}, func(_ int, r *record.Record) { last = r.Location }))
	defer evidence.Close()
	must(0, os.Truncate(path, 0))
	if err := Guard(func() { t.Log(evidence.Fetch(last).Data[0]) }); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	for name, data := range map[string][]byte{
		"log":      fixture("corpus/seeds-1.34/audit.log.gz"),
		"snapshot": fixture("corpus/seeds-1.34/history.db.gz"),
	} {
		path, records := write(t, name, data), 0
		allocations := testing.AllocsPerRun(1, func() {
			records = 0
			must(0, must(Read(t.Context(), []string{path}, Options{Workers: 1}, func(int, *record.Record) { records++ })).Close())
		})
		if int(allocations) > records/4 {
			t.Errorf("%s: %v allocations for %d records", name, allocations, records)
		}
	}
}

func TestPublicSamples(t *testing.T) {
	folder := filepath.Join("..", "..", "shared", "samples", "public")
	if _, err := os.Stat(folder); err != nil && os.Getenv("CI") != "true" {
		t.Skip("no public samples")
	}
	for name, want := range map[string]int{
		"aks-datadog/aks_logs.json": 21, "audit2rbac/demo.log": 37, "auger/db": 4, "auger/pod.json": 1,
		"gke-bridge/entries.ndjson": 25, "khi": 4,
	} {
		if got := read(t, Options{}, filepath.Join(folder, name)); len(got.records) != want || len(got.notes) > 0 {
			t.Errorf("%s: %d records, want %d; notes %v", name, len(got.records), want, got.notes)
		}
	}
}

// BenchmarkRead reads the file or folder that $EVIDENCE names.
func BenchmarkRead(b *testing.B) {
	path := cmp.Or(os.Getenv("EVIDENCE"), filepath.Join("..", "testdata", "corpus", "seeds-1.34", "audit.log.gz"))
	for b.Loop() {
		evidence := must(Read(b.Context(), []string{path}, Options{NoVerify: true}, func(int, *record.Record) {}))
		b.SetBytes(evidence.Inputs()[0].Bytes)
		must(0, evidence.Close())
	}
}
