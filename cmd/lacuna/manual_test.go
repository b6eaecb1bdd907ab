//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// A block of commands can be followed by one of their output, which "..." cuts short.
var commandBlock = regexp.MustCompile("(?s)```(?:sh\n(.*?)```\n(?:```\n(.*?)```)?|console\n\\$ ([^\n]*)\n(.*?)```)")

func TestTheCommandsInTheManualRunAndPrintWhatItShows(t *testing.T) {
	bin := t.TempDir()
	if err := os.Symlink(lab.Lacuna(t), filepath.Join(bin, "lacuna")); err != nil {
		t.Fatal(err)
	}
	for _, page := range []string{"README.md", "docs/incident.md"} {
		text, err := os.ReadFile(filepath.Join("../..", page))
		blocks := commandBlock.FindAllStringSubmatch(string(text), -1)
		if err != nil || len(blocks) < 2 {
			t.Fatalf("%s has %d blocks of commands: %v", page, len(blocks), err)
		}
		for _, block := range blocks {
			script, shown := block[1]+block[3], strings.TrimSuffix(block[2]+block[4], "...\n")
			shell := exec.Command("sh", "-ec", script)
			shell.Dir, shell.Env = "../..", append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"))
			if out, err := shell.Output(); err != nil || len(out) == 0 || !strings.HasPrefix(string(out), shown) {
				t.Errorf("%s: %v\n%s\nprints\n%s", page, err, script, out)
			}
		}
	}
}
