//go:build linux

// Bench times the real lacuna binary beside its peers, and prints Markdown tables.
// Run it with make bench, on Linux with two cores or more.
//
//	targets  1 GiB inputs beside DuckDB, jq, a bare decoder and SHA-256
//	scale    a 10 GiB log and an 8 GiB snapshot, deleted afterwards
//	verbs    every verb and output format, on small and large evidence
//	shapes   other input forms and awkward clusters, at two sizes; kine needs sqlite3
//
// Inputs come from the kit's grow program or are derived from those, and are kept
// in -dir. Bench exits 1 if a run fails or a scan does not report exactly what was
// planted. A missed target is only marked, since times depend on the machine.
package main

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// A bench is the settings of one run, and whether anything in it went wrong.
type bench struct {
	lacuna, kit, dir string
	seeds            []int
	runs             int
	timeout          time.Duration
	only             regexp.Regexp
	verbose, failed  bool
}

func main() {
	var b bench
	flag.StringVar(&b.lacuna, "lacuna", "bin/lacuna", "the binary to time")
	flag.StringVar(&b.kit, "kit", "../shared/bench", "the folder with grow, baseline, base and peers")
	flag.StringVar(&b.dir, "dir", filepath.Join(os.TempDir(), "lacuna-bench"), "the folder that keeps the inputs")
	flag.IntVar(&b.runs, "runs", 5, "timed runs after the warm-up; 0 reports the warm-up")
	flag.DurationVar(&b.timeout, "timeout", 3*time.Minute, "the limit of one run")
	flag.TextVar(&b.only, "only", regexp.MustCompile(""), "run only the rows whose name matches this `regexp`")
	flag.BoolVar(&b.verbose, "v", false, "print each command to stderr")
	groups := flag.String("groups", "targets", "any of targets,scale,verbs,shapes")
	seeds := flag.String("seeds", "1,2,3", "grow's seeds; groups other than targets take the first")
	hash := flag.String("sha256", "", "only hash this `file`, as the peer of a verifying scan")
	flag.Parse()
	log.SetFlags(0)
	if *hash != "" {
		printSHA256(*hash)
		return
	}
	for text := range strings.SplitSeq(*seeds, ",") {
		b.seeds = append(b.seeds, must(strconv.Atoi(text)))
	}
	b.dir = must(filepath.Abs(b.dir))
	check(os.MkdirAll(b.dir, 0o755))
	var chosen []func()
	for name := range strings.SplitSeq(*groups, ",") {
		group := map[string]func(){"targets": b.targets, "scale": b.scale, "verbs": b.verbs, "shapes": b.shapes}[name]
		if group == nil {
			log.Fatalf("bench: there is no group %q", name)
		}
		chosen = append(chosen, group)
	}
	b.printSetting()
	for _, group := range chosen {
		group()
	}
	if b.failed {
		log.Fatal("bench: some runs failed")
	}
}

// check panics, so that deferred removals of huge files still happen.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// outsideTest is as much of a test as lab needs to find a program.
type outsideTest struct{ testing.TB }

func (outsideTest) Helper()                           {}
func (outsideTest) Fatalf(format string, args ...any) { log.Panicf(format, args...) }

func program(p lab.Program) string { return p.Path(outsideTest{}) }
