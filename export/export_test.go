package export_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/export/internal/sample"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	ordinary = sample.Incident("")
	hostile  = sample.Incident(sample.Hostile)
)

type format func(w io.Writer, in sample.Incident, s export.Style) error

// formats holds every format, by the name of its golden file.
var formats = map[string]format{
	"table.txt": func(w io.Writer, in sample.Incident, s export.Style) error {
		return export.Table(w, in.Report(), s, true)
	},
	"wide.txt": func(w io.Writer, in sample.Incident, s export.Style) error { return export.Wide(w, in.Report(), s) },
	"coverage.txt": func(w io.Writer, in sample.Incident, s export.Style) error {
		return export.Coverage(w, &in.Report().Coverage, s)
	},
	"story.txt": func(w io.Writer, in sample.Incident, s export.Style) error {
		return errors.Join(export.Story(w, story(in, 0), s), export.Story(w, story(in, 1), s))
	},
	"repair.sh": func(w io.Writer, in sample.Incident, _ export.Style) error {
		return export.Steps(w, &story(in, 0).Finding, story(in, 0).Repair)
	},
	"history.txt": func(w io.Writer, in sample.Incident, s export.Style) error { return export.History(w, in.Changes(), s) },
	"replay.txt": func(w io.Writer, in sample.Incident, s export.Style) (err error) {
		for _, c := range in.Changes() {
			err = errors.Join(err, export.Change(w, &c, s, true))
		}
		return err
	},
	"replay.jsonl": func(w io.Writer, in sample.Incident, _ export.Style) (err error) {
		for _, c := range in.Changes() {
			err = errors.Join(err, export.ChangeJSON(w, &c))
		}
		return err
	},
	"findings.jsonl": func(w io.Writer, in sample.Incident, _ export.Style) error {
		return export.JSONLines(w, in.Report().Findings)
	},
	"report.json": func(w io.Writer, in sample.Incident, _ export.Style) error { return export.JSON(w, in.Report()) },
	"report.sarif": func(w io.Writer, in sample.Incident, _ export.Style) error {
		return export.SARIF(w, in.Report(), "1.2.3")
	},
	"report.html": func(w io.Writer, in sample.Incident, _ export.Style) error {
		return export.HTML(w, in.Report(), in.Story, "1.2.3")
	},
}

func story(in sample.Incident, index int) *report.Story {
	st, _ := in.Story(&in.Report().Findings[index])
	return st
}

// A failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func render(t failer, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatalf("rendering: %v", err)
	}
	return out.String()
}

func (f format) render(t failer, in sample.Incident, s export.Style) string {
	t.Helper()
	return render(t, func(w io.Writer) error { return f(w, in, s) })
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// assets matches what the page copies from its own files, and their digests.
var assets = regexp.MustCompile(`(?s)<style>.*</style>|<script>.*</script>|sha256-[^ ]*`)

func TestGolden(t *testing.T) {
	for name, f := range formats {
		t.Run(name, func(t *testing.T) {
			got, path := assets.ReplaceAllString(f.render(t, ordinary, export.Style{}), "…"), filepath.Join("testdata", name)
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("run go test -update if this is meant (-want +got):\n%s", diff)
			}
		})
	}
}

var colors = regexp.MustCompile("\x1b\\[[0-9]*m")

func TestColorChangesNothingElse(t *testing.T) {
	for name, f := range formats {
		colored := f.render(t, hostile, export.Style{Color: true})
		if diff := cmp.Diff(f.render(t, hostile, export.Style{}), colors.ReplaceAllString(colored, "")); diff != "" {
			t.Errorf("%s (-plain +colored):\n%s", name, diff)
		}
		if want := strings.HasSuffix(name, ".txt"); colors.MatchString(colored) != want {
			t.Errorf("%s: has color = %t, want %t", name, !want, want)
		}
	}
}

func TestEvidenceCannotDriveATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := sample.Incident(rapid.OneOf(rapid.Just(sample.Hostile), rapid.String()).Draw(t, "text"))
		style := export.Style{Width: rapid.IntRange(0, 200).Draw(t, "width")}
		for name, f := range formats {
			got := f.render(t, in, style)
			if i := strings.IndexFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }); i >= 0 {
				t.Fatalf("%s holds %.20q", name, got[i:])
			}
			if !utf8.ValidString(got) {
				t.Fatalf("%s is not UTF-8", name)
			}
		}
	})
}

func TestEvidenceCannotForgeALine(t *testing.T) {
	for name, f := range formats {
		if got := f.render(t, "\nforged", export.Style{}); strings.Contains(got, "\nforged") {
			t.Errorf("%s has a forged line:\n%s", name, got)
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrorsAreReturned(t *testing.T) {
	for name, f := range formats {
		if err := f(fullDisk{}, ordinary, export.Style{}); !errors.Is(err, errFull) {
			t.Errorf("%s returned %v", name, err)
		}
	}
}
