// Screenshot builds lacuna, runs its terminal interface on a recorded incident,
// and saves the screen as docs/tui.svg. Run it from the top of the repository.
package main

import (
	"flag"
	"fmt"
	"image/color"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/lacuna-k8s/lacuna/internal/screenshot/terminal"
)

var (
	output = flag.String("o", "docs/tui.svg", "the file to write")
	keys   = flag.String("keys", "jj", "keys to press first")
	light  = flag.Bool("light", false, "use a light background")
	width  = flag.Int("width", 160, "columns")
	height = flag.Int("height", 40, "rows")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	scratch, err := os.MkdirTemp("", "screenshot")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "lacuna")
	if out, err := exec.Command("go", "build", "-o", binary, "./cmd/lacuna").CombinedOutput(); err != nil {
		return fmt.Errorf("building lacuna: %w\n%s", err, out)
	}

	var foreground, background color.Color = color.Gray{0xdd}, color.RGBA{0x16, 0x18, 0x1d, 0xff}
	if *light {
		foreground, background = color.Gray{0x20}, color.White
	}
	cmd := exec.Command(binary, "tui", "audit.log.gz", "--triage", filepath.Join(scratch, "marks.jsonl"))
	cmd.Dir = "testdata/corpus/seeds-1.34"
	cmd.Env = append(os.Environ(), "NO_COLOR=")
	t, err := terminal.Start(cmd, *width, *height, background)
	if err != nil {
		return err
	}
	defer t.Close()
	if err := t.Await("worst first"); err != nil {
		return err
	}
	if err := t.Type(*keys); err != nil {
		return err
	}
	for before := ""; before != t.Text(); time.Sleep(time.Second) {
		before = t.Text()
	}
	return os.WriteFile(*output, []byte(svg(t.Cells(), foreground, background)), 0o644)
}
