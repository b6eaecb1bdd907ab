//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// verbs are command lines before their evidence. See fill for the words in capitals.
var verbs = []string{
	"scan -o wide", "scan -o json", "scan -o jsonl", "scan -o sarif", "scan -o html",
	"scan --parquet DIR", "scan --parquet DIR --changes",
	"describe ID", "repair ID", "repair ID -o json", "repair --all", "replay", "replay -o jsonl",
	"history OBJECT -n NAMESPACE", "history OBJECT -n NAMESPACE --diff", "history OBJECT -n NAMESPACE -o jsonl",
	"get OBJECT -n NAMESPACE -o yaml", "get deployments", "get deployments -o name", "get deployments -o json", "get deployments -o yaml",
}

const copyHeaders = `SET threads = 2; SET autoinstall_known_extensions = false;
COPY (SELECT auditID, stageTimestamp, verb, "user".username, userAgent, objectRef.*, responseStatus.code
FROM read_json(getenv('AUDIT_LOG'), format = 'newline_delimited', columns = {
    auditID: 'VARCHAR', stage: 'VARCHAR', stageTimestamp: 'TIMESTAMP', verb: 'VARCHAR', "user": 'STRUCT(username VARCHAR)', userAgent: 'VARCHAR',
    objectRef: 'STRUCT(apiGroup VARCHAR, resource VARCHAR, namespace VARCHAR, name VARCHAR)', responseStatus: 'STRUCT(code INTEGER)'})
WHERE stage = 'ResponseComplete' AND verb NOT IN ('get', 'list', 'watch')) TO '%s' (FORMAT parquet, COMPRESSION zstd);`

func (b *bench) verbs() {
	scratch := must(os.MkdirTemp(b.dir, "verbs-"))
	defer os.RemoveAll(scratch)
	b.verbsOn("a small log", input{paths: []string{"testdata/corpus/seeds-1.34/audit.log.gz"}}, scratch)
	b.verbsOn("a large log", b.grow(auditLog, b.seeds[0], gib), scratch)
	b.verbsOn("a large snapshot", b.grow(history, b.seeds[0], gib), scratch)

	heading("Verbs without evidence", "command", "cost")
	for _, verb := range []string{"version", "explain entry-erased", "demo"} {
		if b.only.MatchString(verb) {
			row(verb, b.race(b.verb(input{}, strings.Fields(verb)...))[0].String())
		}
	}
}

func (b *bench) verbsOn(what string, in input, scratch string) {
	names, jobs := []string{"scan"}, []job{b.verb(in, "scan")}
	add := func(name string, j job) {
		if b.only.MatchString(name + " on " + what) {
			names, jobs = append(names, name), append(jobs, j)
		}
	}
	fill := b.fill(in, scratch)
	for _, verb := range verbs {
		add(verb, b.verb(in, fill(verb)...))
	}
	tui := b.verb(in, "tui", "--triage", filepath.Join(scratch, "triage.jsonl"))
	tui.shows = firstFrame
	add("tui, to its first frame", tui)
	tui.shows = findingsList
	add("tui, to its findings", tui)
	if strings.HasSuffix(what, "log") {
		sql := fmt.Sprintf(copyHeaders, strings.ReplaceAll(filepath.Join(scratch, "headers.parquet"), "'", "''"))
		add("DuckDB copying the writes' headers, the peer of --changes", job{args: []string{program(lab.DuckDB), "-no-init", "-bail", "-c", sql}, env: []string{"AUDIT_LOG=" + in.paths[0]}, input: in})
	}
	heading(fmt.Sprintf("Verbs on %s (%.1f MiB)", what, in.mib()), "command", "cost", "times a scan")
	results := b.race(jobs...)
	for i, r := range results {
		row(names[i], r.String(), fmt.Sprintf("%.2f", r.wall/results[0].wall))
	}
}

// fill returns a function that makes arguments of a command line. ID, OBJECT and
// NAMESPACE stand for the input's first open erasure, and DIR for a folder.
func (b *bench) fill(in input, dir string) func(line string) []string {
	scan := b.scan(in, "--rule", "entry-erased", "--severity", "error")
	for _, f := range findingsIn(output(exec.Command(scan.args[0], scan.args[1:]...))) {
		if f.Status == "open" && f.Cause == "duplicate-delete" {
			words := strings.NewReplacer("ID", f.ID, "OBJECT", strings.ToLower(f.Kind)+"/"+f.Name, "NAMESPACE", f.Namespace, "DIR", dir)
			return func(line string) []string {
				args := strings.Fields(line)
				for i := range args {
					args[i] = words.Replace(args[i])
				}
				return args
			}
		}
	}
	log.Panicf("%s finds no open erasure", scan)
	return nil
}
