//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// An input is evidence whose findings are known.
type input struct {
	paths   []string // files, never folders
	flags   []string // that lacuna needs to read it
	planted planted
}

func (in input) mib() (size float64) {
	for _, path := range in.paths {
		size += float64(must(os.Stat(path)).Size()) / (1 << 20)
	}
	return size
}

type planted struct{ duplicates, erasures int }

// verify returns an error unless a scan's JSON Lines are the planted findings and no others.
func (p planted) verify(lines []byte) error {
	want := map[string]int{"duplicate-key": p.duplicates, "entry-erased": p.erasures}
	maps.DeleteFunc(want, func(_ string, n int) bool { return n == 0 })
	got := map[string]int{}
	for _, f := range findingsIn(lines) {
		got[f.Rule]++
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("found %v, but planted are %v", got, want)
	}
	return nil
}

func findingsIn(lines []byte) (findings []finding.Finding) {
	for line := range bytes.Lines(lines) {
		findings = append(findings, finding.Finding{})
		check(json.Unmarshal(line, &findings[len(findings)-1]))
	}
	return findings
}

// cached returns the path of a file in the inputs' folder, and has create make it if it is not there.
func (b *bench) cached(name string, create func(draft string)) string {
	path := filepath.Join(b.dir, name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		log.Print("making ", path)
		draft := path + ".draft"
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.RemoveAll(draft))
		create(draft)
		evict(draft) // or writing it back would disturb the first runs
		check(os.Rename(draft, path))
	}
	return path
}

// derived is another form of an input, with the same findings.
func (b *bench) derived(from input, suffix string, convert func(from, to string)) input {
	source := from.paths[0]
	path := b.cached(must(filepath.Rel(b.dir, source))+"."+suffix, func(draft string) { convert(source, draft) })
	return input{paths: []string{path}, planted: from.planted}
}

func writeFile(path string, fill func(*bufio.Writer)) {
	file := must(os.Create(path))
	w := bufio.NewWriterSize(file, 1<<20)
	fill(w)
	check(errors.Join(w.Flush(), file.Close()))
}

// tool builds one of the kit's programs.
func (b *bench) tool(name string) string {
	return b.cached(name, func(draft string) { output(exec.Command("go", "build", "-C", b.kit, "-o", draft, "./"+name)) })
}

// A view is one of the files that grow writes.
type view string

const (
	auditLog  view = "audit.log"
	history   view = "history.db"
	compacted view = "compacted.db"
)

// grow returns a view of at least some size. What grow printed about it is kept beside it.
func (b *bench) grow(v view, seed, mib int) input {
	name := fmt.Sprintf("seed-%d/%d-%s", seed, mib, v)
	note := filepath.Join(b.dir, name+".txt")
	in := input{paths: []string{b.cached(name, func(draft string) {
		args := map[view][]string{auditLog: {"-audit"}, history: {"-snapshot"}, compacted: {"-compact", "-snapshot"}}[v]
		args = append(args, draft, "-base", filepath.Join(b.kit, "base"), "-seed", strconv.Itoa(seed), "-audit-mib", strconv.Itoa(mib), "-snapshot-mib", strconv.Itoa(mib))
		check(os.WriteFile(note, output(exec.Command(b.tool("grow"), args...)), 0o644))
	})}}
	_, counts, _ := bytes.Cut(must(os.ReadFile(note)), []byte(" duplicates="))
	must(fmt.Sscanf(string(counts), "%d erasures=%d", &in.planted.duplicates, &in.planted.erasures))
	return in
}
