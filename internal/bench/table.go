//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

func (b *bench) printSetting() {
	version := func(path string) []byte { return bytes.TrimSpace(output(exec.Command(path, "--version"))) }
	cpu := "an unnamed CPU"
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo"))); match != nil {
		cpu = string(match[1])
	}
	method := fmt.Sprintf("medians of %d runs after a warm-up", b.runs)
	if b.runs == 0 {
		method = "one run each"
	}
	fmt.Printf("%s, DuckDB %s and %s, on two cores of %s; %s.\nA cost is wall seconds (CPU seconds, peak RssAnon in MiB). Ratios are of wall times.\n",
		version(b.lacuna), version(program(lab.DuckDB)), version(program(lab.JQ)), cpu, method)
}

func heading(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func (r result) String() string {
	cost := fmt.Sprintf("%.3f (%.2f, %.0f)", r.wall, r.cpu, r.anonMiB)
	if r.err != nil {
		return cost + " **FAILED**"
	}
	return cost
}

// A target is a bound on a figure: either the least or the most that it may be.
type target struct{ least, most float64 }

// judge returns the cells for a figure that was worked out from some results: itself, the target and the verdict.
func (t target) judge(figure float64, from ...result) []string {
	bound, met := fmt.Sprint("≥ ", t.least), figure >= t.least
	if t.most > 0 {
		bound, met = fmt.Sprint("≤ ", t.most), figure <= t.most
	}
	for _, r := range from {
		if r.err != nil {
			return []string{"", bound, "**FAILED**"}
		}
	}
	verdict := "**missed**"
	if met {
		verdict = "met"
	}
	return []string{fmt.Sprintf("%.2f", figure), bound, verdict}
}

// growth is the time a byte on a large input, as a multiple of that on a small one.
func growth(small, large input, onSmall, onLarge result) float64 {
	return (onLarge.wall / large.mib()) / (onSmall.wall / small.mib())
}
