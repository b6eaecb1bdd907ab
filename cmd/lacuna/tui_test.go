//go:build unix

package main

import (
	"encoding/base64"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	pseudo "github.com/lacuna-k8s/lacuna/internal/screenshot/terminal"
)

func TestTUI(t *testing.T) {
	const evidence = "../../testdata/corpus/seeds-1.34/"
	binary := lab.Lacuna(t)
	start := func(t *testing.T, args ...string) *pseudo.Terminal {
		screen, err := pseudo.Start(exec.Command(binary, append([]string{"tui"}, args...)...), 160, 48, color.Black)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(screen.Close)
		return screen
	}
	press := func(t *testing.T, screen *pseudo.Terminal, keys, shows string) {
		t.Helper()
		if err := screen.Type(keys); err != nil {
			t.Fatal(err)
		}
		if err := screen.Await(shows); err != nil {
			t.Fatal(err)
		}
	}

	t.Run("from the start to a saved mark", func(t *testing.T) {
		state := t.TempDir()
		t.Setenv("XDG_STATE_HOME", state)
		screen := start(t, evidence+"audit.log.gz")
		press(t, screen, "", "worst first")
		press(t, screen, "/ns:pull-secret-dedupe rule:erased\r", "─ 1 of ")
		press(t, screen, "\r3", "$patch: delete")
		press(t, screen, "C", "Copied the repair")
		press(t, screen, "fmseen by the test\r", "Saved the note")
		press(t, screen, "qq", "")
		if err := screen.Wait(); err != nil || screen.FullScreen() {
			t.Fatalf("ended with %v; still on the alternate screen: %v", err, screen.FullScreen())
		}
		script, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(screen.Clipboard(), "52;c;"))
		if err != nil || !strings.Contains(string(script), "\nkubectl ") {
			t.Errorf("the clipboard holds %q (%v), not the repair", script, err)
		}

		// The mark finds its finding, and no other, in different evidence.
		out, err := exec.Command(binary, "scan", evidence+"compacted.db.gz", "-o", "jsonl", "--triage", filepath.Join(state, "lacuna", "triage.jsonl")).Output()
		if err != nil {
			t.Fatal(err)
		}
		var marked []string
		for line := range strings.Lines(string(out)) {
			if strings.Contains(line, `"triage":"false-alarm","triage_note":"seen by the test"`) {
				marked = append(marked, line)
			}
		}
		if len(marked) != 1 || !strings.Contains(marked[0], `"namespace":"pull-secret-dedupe"`) {
			t.Errorf("scan shows the mark on %q", marked)
		}
	})

	t.Run("NO_COLOR", func(t *testing.T) {
		t.Setenv("NO_COLOR", "yes")
		screen := start(t, evidence+"audit.log.gz", "--triage", filepath.Join(t.TempDir(), "marks"))
		press(t, screen, "", "worst first")
		for y, row := range screen.Cells() {
			for x, cell := range row {
				if cell.Style.Fg != nil || cell.Style.Bg != nil {
					t.Fatalf("%q at %d,%d has a colour", cell.Content, x, y)
				}
			}
		}
	})

	t.Run("an error is left on the restored screen", func(t *testing.T) {
		junk := filepath.Join(t.TempDir(), "junk.txt")
		if err := os.WriteFile(junk, []byte("\x00\x01 not evidence\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		screen := start(t, junk, "--triage", filepath.Join(t.TempDir(), "marks"))
		if err := screen.Wait(); err == nil || screen.FullScreen() || !strings.Contains(screen.Text(), "junk.txt") {
			t.Errorf("ended with %v, showing:\n%s", err, screen.Text())
		}
	})

	t.Run("without a terminal", func(t *testing.T) {
		out, err := exec.Command(binary, "tui", evidence+"audit.log.gz", "--triage", filepath.Join(t.TempDir(), "marks")).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "lacuna scan") {
			t.Errorf("ended with %v, saying %q", err, out)
		}
	})
}
