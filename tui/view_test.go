package tui

import (
	"flag"
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

var update = flag.Bool("update", false, "rewrite the golden views")

func TestGoldenViews(t *testing.T) {
	goldens, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range [][2]int{{80, 24}, {160, 48}} {
		var got strings.Builder
		for _, view := range [][2]string{
			{"list", ""}, {"grouped", "b"}, {"filtering", "/ns:shop"}, {"no match", "/nothing enter"}, {"marked and selected", "a j space"},
			{"story", "enter"}, {"diff", "2"}, {"side by side, revealed", "2 s v"}, {"request", "3"}, {"object", "y"},
			{"timeline", "5"}, {"affected", "6"}, {"repair", "r"}, {"coverage", "i"}, {"help", "?"},
		} {
			t.Chdir(t.TempDir())
			fmt.Fprintf(&got, "=== %s\n", view[0])
			for row := range strings.Lines(startWith(t, incident(), size[0], size[1], "marks.jsonl").keys(view[1]).text()) {
				got.WriteString(strings.TrimRight(row, " \n") + "\n")
			}
		}
		path := filepath.Join(goldens, fmt.Sprintf("%dx%d.golden", size[0], size[1]))
		if *update {
			if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), got.String()); diff != "" {
			t.Errorf("%s (go test ./tui -update rewrites it):\n%s", path, diff)
		}
	}
}

var graphicRendition = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Whatever the evidence holds, the size and the keys, the view fills the screen
// exactly and has no control character but its own colours.
func TestAnyKeysKeepTheFrame(t *testing.T) {
	const hostile = "\x1b[8m\x1b]52;c;eA==\a\r\n\t\u009b\u202e\xff界界e\u0301"
	engine := incident()
	engine.value, engine.report.Cluster = hostile, hostile
	engine.report.Coverage.Notes[0].Text, engine.report.Coverage.Inputs[0].File = hostile, hostile
	f := &engine.report.Findings[0]
	f.Name, f.Namespace, f.Kind, f.User, f.Path, f.Message, f.Affected[1].Name = hostile, hostile, hostile, hostile, hostile, hostile, hostile

	keys := strings.Fields("j k g G ctrl+d ctrl+u / n N enter enter esc esc ? y d r c C space A s b z v i J K tab h 2 3 5 6 a x m u U 界 backspace")
	rapid.Check(t, func(rt *rapid.T) {
		s := start(t, engine, 80, 24)
		for range 30 {
			switch mouse := (tea.Mouse{X: rapid.IntRange(0, s.width).Draw(rt, "x"), Y: rapid.IntRange(0, s.height).Draw(rt, "y")}); rapid.IntRange(0, 9).Draw(rt, "event") {
			case 7:
				s.send(tea.WindowSizeMsg{Width: rapid.IntRange(leastWidth, 200).Draw(rt, "width"), Height: rapid.IntRange(leastHeight, 50).Draw(rt, "height")})
			case 8:
				mouse.Button = tea.MouseLeft
				s.send(tea.MouseClickMsg(mouse))
			case 9:
				s.send(tea.PasteMsg{Content: hostile})
			default:
				s.keys(rapid.SampledFrom(keys).Draw(rt, "key"))
			}
			view := s.View().Content
			if strings.Contains(view, "\x1b[8m") {
				rt.Fatalf("evidence set a style:\n%q", view)
			}
			rows := strings.Split(graphicRendition.ReplaceAllString(view, ""), "\n")
			if len(rows) != s.height {
				rt.Fatalf("%d rows on a screen of %d:\n%s", len(rows), s.height, s.text())
			}
			for _, row := range rows {
				if ansi.StringWidth(row) != s.width || strings.ContainsFunc(row, func(r rune) bool { return !unicode.IsGraphic(r) }) {
					rt.Fatalf("on a screen %d wide: %q", s.width, row)
				}
			}
		}
	})
	start(t, engine, 160, 48).sees(`\x1b[8m\x1b]52;c;eA==\a`)
}

func TestWrapLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("ab  界é\u0301-")))
		l := line{bad.of(text.Draw(t, "first")), good.of(text.Draw(t, "second"))}
		width := rapid.IntRange(2, 12).Draw(t, "width")
		var joined strings.Builder
		for _, part := range l.wrap(width, width) {
			if joined.WriteString(part.String()); part.width() > width {
				t.Fatalf("%q is wider than %d", part, width)
			}
		}
		if joined.String() != l.String() {
			t.Fatalf("%q became %q", l, joined.String())
		}
	})
}

func TestThemeFollowsTheTerminal(t *testing.T) {
	for _, test := range []struct {
		name       string
		profile    colorprofile.Profile
		background color.Color
		want       *theme
	}{
		{"dark", colorprofile.TrueColor, color.Black, tunedTheme(true)},
		{"light", colorprofile.ANSI256, color.White, tunedTheme(false)},
		{"unknown background", colorprofile.TrueColor, nil, basicTheme()},
		{"no colour", colorprofile.ASCII, color.Black, basicTheme()},
	} {
		s := start(t, incident(), 80, 24)
		s.send(tea.ColorProfileMsg{Profile: test.profile})
		s.send(tea.BackgroundColorMsg{Color: test.background})
		if *s.theme != *test.want {
			t.Errorf("%s: wrong theme", test.name)
		}
	}
}

func TestResampleKeepsEveryWrite(t *testing.T) {
	activity := []report.Span{{Writes: 6}, {Writes: 0}, {Writes: 12}}
	for _, want := range [][]float64{{18}, {6, 12}, {6, 0, 12}, {3, 3, 0, 0, 6, 6}} {
		if diff := cmp.Diff(want, resample(activity, len(want))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAffectedTreeSurvivesARingOfOwners(t *testing.T) {
	lines := affectedLines(&finding.Finding{Affected: []finding.Affected{
		{Kind: "Job", Name: "a", Owner: "Job/b"}, {Kind: "Job", Name: "b", Owner: "Job/a"},
	}})
	if len(lines) != 3 {
		t.Errorf("want the object and two Jobs, got %q", lines)
	}
}

func TestDiffShowsALossThatWasNeverStored(t *testing.T) {
	story := report.Story{
		Finding: finding.Finding{Path: "spec.retries"},
		Lost:    []report.Edit{{Op: report.Removed, Path: "spec.retries", Before: []byte("3")}},
	}
	for want, trigger := range map[string]*report.Change{
		"does not hold the write": nil,
		"created the object":      {Verb: "create", Outcome: "stored"},
		"changed nothing":         {Verb: "create", Outcome: "refused"},
		"not in the evidence":     {Outcome: "stored", Gap: true},
	} {
		story.Trigger = trigger
		if got := fmt.Sprint(triggerLines(&story, false, 80)); !strings.Contains(got, "- 3") || !strings.Contains(got, want) {
			t.Errorf("want the loss and %q, got %s", want, got)
		}
	}
}
