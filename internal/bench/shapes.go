//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
)

// A shape is a job at two sizes.
type shape struct {
	name string
	job  func(size) job
}

// A size is how many quarters of a shape's full size it has.
type size int

const (
	small size = 1
	large size = 4
)

func (s size) of(full int) int { return full * int(s) / int(large) }

func (b *bench) shapes() {
	heading("Shapes", "shape", "MiB", "small", "MiB", "large", "MiB/s", "growth")
	for _, s := range append(b.forms(), b.clusters()...) {
		if !b.only.MatchString(s.name) {
			continue
		}
		lesser, greater := s.job(small), s.job(large)
		r := b.race(lesser, greater)
		var speed, grew string
		if r[0].err == nil && r[1].err == nil {
			speed, grew = fmt.Sprintf("%.1f", greater.input.mib()/r[1].wall), fmt.Sprintf("%.2f", growth(lesser.input, greater.input, r[0], r[1]))
		}
		row(s.name, fmt.Sprintf("%.1f", lesser.input.mib()), r[0].String(), fmt.Sprintf("%.1f", greater.input.mib()), r[1].String(), speed, grew)
	}
	fmt.Println("\nGrowth is the time a byte at the large size, against the small. It is 1 if linear, and 4 if quadratic.")
}

// forms are the kit's recording in other forms. The small size is one copy of it, and the large size four.
func (b *bench) forms() []shape {
	// grow rounds up to whole copies, which have 152 MiB in a log and 76 in a snapshot.
	log := func(s size) input { return b.grow(auditLog, b.seeds[0], s.of(560)) }
	snapshot := func(s size) input { return b.grow(history, b.seeds[0], s.of(280)) }
	form := func(base func(size) input, suffix string, convert func(from, to string), flags ...string) func(size) job {
		return func(s size) job { return b.scan(b.derived(base(s), suffix, convert), flags...) }
	}
	cold := func(base func(size) input) func(size) job {
		return func(s size) job {
			j := b.scan(base(s))
			j.cold = true
			return j
		}
	}
	keys := b.cached("encryption-config.yaml", func(draft string) { check(os.WriteFile(draft, encryptionConfig(), 0o600)) })
	return []shape{
		{"native log", func(s size) job { return b.scan(log(s)) }},
		{"native log, cold cache", cold(log)},
		{"Request-level log", form(log, "request", atLevel("Request"))},
		{"EKS envelope", form(log, "eks", toEKS)},
		{"AKS envelope", form(log, "aks", toAKS)},
		{"GKE envelope", form(log, "gke", toGKE)},
		{"snapshot", func(s size) job { return b.scan(snapshot(s)) }},
		{"snapshot, --no-verify", func(s size) job { return b.scan(snapshot(s), "--no-verify") }}, // like its derived forms, which have no checksum
		{"snapshot, cold cache", cold(snapshot)},
		{"snapshot with a Metadata-level log", func(s size) job {
			in := snapshot(s)
			in.paths = append(in.paths, b.derived(log(s), "metadata", atLevel("Metadata")).paths...)
			return b.scan(in)
		}},
		{"encrypted snapshot", form(snapshot, "aesgcm", encrypt, "--encryption-config", keys)},
		{"freshly compacted snapshot, --recover", form(snapshot, "freed", compact, "--recover")},
		{"kine", form(snapshot, "kine", toKine)},
	}
}

// clusters are made up, each to strain one thing.
func (b *bench) clusters() (shapes []shape) {
	for _, encoding := range []string{"JSON", "CBOR"} {
		shapes = append(shapes, shape{"200,000 custom resources in " + encoding, func(s size) job {
			n := s.of(200_000)
			path := b.cached(fmt.Sprintf("made/widgets-%d.%s.db", n, encoding), func(draft string) { writeSnapshot(draft, widgets(n, encoding == "CBOR")) })
			return b.scan(input{paths: []string{path}, planted: planted{duplicates: n / faultyWidget}})
		}})
	}
	for _, c := range []struct {
		name, file string
		full       int
		story      func(n int) story
		verbs      []string // to time on the log, besides a scan
	}{
		{"one object with 100,000 revisions", "revisions", 100_000, manyRevisions, []string{"history deploy/app-0 --diff", "repair --all"}},
		{"a list of 10,000 entries", "list", 10_000, longList, []string{"replay"}},
		{"a list of 10,000 entries with duplicates", "duplicates", 10_000, longListOfTwins, []string{"repair --all"}},
		{"a list of 10,000 entries with erasures", "erasures", 10_000, longListErased, []string{"repair --all", "scan -o html"}},
		{"10,000 workloads, each with a finding", "workloads", 10_000, allErased, []string{"repair --all", "scan -o table", "scan -o sarif", "scan -o html"}},
	} {
		made := func(s size, v view) input {
			story := c.story(s.of(c.full))
			path := b.cached(fmt.Sprintf("made/%s-%d.%s", c.file, s.of(c.full), v), func(draft string) {
				if v == auditLog {
					story.writeLog(draft)
				} else {
					writeSnapshot(draft, story.revisions)
				}
			})
			return input{paths: []string{path}, planted: story.planted}
		}
		shapes = append(shapes,
			shape{c.name + ", snapshot", func(s size) job { return b.scan(made(s, history)) }},
			shape{c.name + ", log", func(s size) job { return b.scan(made(s, auditLog)) }},
			shape{c.name + ", Request-level log", func(s size) job {
				return b.scan(b.derived(made(s, auditLog), "request", atLevel("Request")))
			}})
		for _, verb := range c.verbs {
			shapes = append(shapes, shape{c.name + ", log: " + verb, func(s size) job { return b.verb(made(s, auditLog), strings.Fields(verb)...) }})
		}
	}
	return shapes
}
