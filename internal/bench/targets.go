//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

const gib = 1024 // in MiB

// A rival is a job that a scan is held against.
type rival struct {
	name string
	job  job
	// A least is how many times as fast the scan has to be; a most is how many times as long it may take.
	target target
}

func (b *bench) targets() {
	for _, seed := range b.seeds {
		heading(fmt.Sprint("Targets, seed ", seed), "input, about 1 GiB", "lacuna", "figure", "peer", "reached", "target", "")
		// compare takes a function, so that a row which -only leaves out makes no input.
		compare := func(name string, setUp func() (job, []rival)) {
			if b.only.MatchString(name) {
				scan, rivals := setUp()
				b.compare(name, scan, rivals)
			}
		}
		compare("audit log", func() (job, []rival) {
			in := b.grow(auditLog, seed, gib)
			jq := job{args: []string{program(lab.JQ), "-r", "-f", filepath.Join(b.kit, "peers", "patch-delete.jq"), in.paths[0]}, input: in}
			return b.scan(in), []rival{{"DuckDB", b.duckDB(in, in.paths[0]), target{least: 2}}, {"jq", jq, target{least: 30}}, oneCore(b.scan(in))}
		})
		compare("gzipped log", func() (job, []rival) {
			in := b.derived(b.grow(auditLog, seed, gib), "gz", compress)
			return b.scan(in), []rival{{"DuckDB", b.duckDB(in, in.paths[0]), target{least: 1}}}
		})
		compare("rotated gzipped logs", func() (job, []rival) {
			folder := b.derived(b.grow(auditLog, seed, gib), "rotated", rotate)
			pattern := filepath.Join(folder.paths[0], "*.gz")
			scan := b.scan(folder)
			scan.input.paths = must(filepath.Glob(pattern))
			return scan, []rival{{"DuckDB", b.duckDB(scan.input, pattern), target{least: 1}}, oneCore(scan)}
		})
		for _, v := range []view{history, compacted} {
			compare(string(v)+", --no-verify", func() (job, []rival) {
				in := b.grow(v, seed, gib)
				scan, typed := b.scan(in, "--no-verify"), job{args: []string{b.tool("baseline"), "typed", in.paths[0]}, input: in}
				return scan, []rival{{"baseline typed", typed, target{least: 2.5}}, oneCore(scan)}
			})
			compare(string(v)+", verified", func() (job, []rival) {
				in := b.grow(v, seed, gib)
				hash := job{args: []string{must(os.Executable()), "-sha256", in.paths[0]}, input: in}
				return b.scan(in), []rival{{"SHA-256", hash, target{most: 1.3}}}
			})
		}
	}
}

func oneCore(scan job) rival {
	scan.oneCore = true
	return rival{"one core", scan, target{least: 1.7}}
}

func (b *bench) duckDB(in input, pattern string) job {
	return job{args: []string{program(lab.DuckDB), "-no-init", "-bail", "-csv", "-noheader", "-f", filepath.Join(b.kit, "peers", "patch-delete.sql")}, env: []string{"AUDIT_LOG=" + pattern}, input: in}
}

func (b *bench) compare(name string, scan job, rivals []rival) {
	jobs := []job{scan}
	for _, r := range rivals {
		jobs = append(jobs, r.job)
	}
	results := b.race(jobs...)
	own := results[0]
	for i, r := range rivals {
		peer := results[i+1]
		what, ratio := "times as fast as ", peer.wall/own.wall
		if r.target.most > 0 {
			what, ratio = "times as long as ", 1/ratio
		}
		row(append([]string{name, own.String(), what + r.name, peer.String()}, r.target.judge(ratio, own, peer)...)...)
	}
	row(append([]string{name, own.String(), "peak RssAnon, MiB", ""}, target{most: 128}.judge(own.anonMiB, own)...)...)
}

func (b *bench) scale() {
	heading("Scale", "input", "at 1 GiB", "at full size", "figure", "reached", "target", "")
	b.scaleUp(auditLog, 10)
	b.scaleUp(history, 8)
	b.scaleUp(compacted, 8)
}

func (b *bench) scaleUp(v view, gibs int) {
	name := fmt.Sprintf("%s, %d GiB", v, gibs)
	if !b.only.MatchString(name) {
		return
	}
	passing := *b // whose inputs are not kept
	passing.dir = must(os.MkdirTemp(b.dir, "scale-"))
	defer os.RemoveAll(passing.dir)
	check(os.Symlink(b.tool("grow"), filepath.Join(passing.dir, "grow")))
	small, large := b.grow(v, b.seeds[0], gib), passing.grow(v, b.seeds[0], gibs*gib)
	r := b.race(b.scan(small), b.scan(large))
	row(append([]string{name, r[0].String(), r[1].String(), "time a byte, against 1 GiB"}, target{most: 1.2}.judge(growth(small, large, r[0], r[1]), r...)...)...)
	row(append([]string{name, r[0].String(), r[1].String(), "peak RssAnon, MiB"}, target{most: gib}.judge(r[1].anonMiB, r[1])...)...)
}
