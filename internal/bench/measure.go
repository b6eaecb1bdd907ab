//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// A job is one command to time.
type job struct {
	args, env []string
	input     input
	cold      bool // start with the input out of the page cache
	oneCore   bool // in place of two
	counted   bool // it prints JSON Lines, which have to hold what is planted in the input
	// shows, if set, runs the command in a terminal, and stops the clock once it accepts the screen.
	shows func(screen string) bool
}

// verb is a job that runs lacuna on an input.
func (b *bench) verb(in input, args ...string) job {
	return job{args: slices.Concat([]string{b.lacuna}, args, in.flags, in.paths), input: in}
}

func (b *bench) scan(in input, flags ...string) job {
	j := b.verb(in, append([]string{"scan", "-o", "jsonl"}, flags...)...)
	j.counted = true
	return j
}

func (j job) String() string { return shellescape.QuoteCommand(slices.Concat(j.env, j.args)) }

// A result is the cost of a job. Times are in seconds.
type result struct {
	wall, cpu float64
	anonMiB   float64 // the peak of RssAnon
	err       error
}

// race runs jobs in turn, round after round, so that a slow spell of the machine
// falls on all alike. It returns the median times and the highest peak of each.
func (b *bench) race(jobs ...job) []result {
	samples, results := make([][]result, len(jobs)), make([]result, len(jobs))
	for round := 0; round <= b.runs; round++ {
		for i, j := range jobs {
			if results[i].err != nil {
				continue
			}
			if b.verbose && round == 0 {
				log.Print(j)
			}
			results[i] = b.run(j)
			if err := results[i].err; err != nil {
				b.failed = true
				log.Printf("%s: %v", j, err)
			} else if round > 0 || b.runs == 0 {
				samples[i] = append(samples[i], results[i])
			}
		}
	}
	for i, runs := range samples {
		if results[i].err == nil {
			results[i] = summarize(runs)
		}
	}
	return results
}

func summarize(runs []result) result {
	var walls, cpus []float64
	var peak float64
	for _, r := range runs {
		walls, cpus, peak = append(walls, r.wall), append(cpus, r.cpu), max(peak, r.anonMiB)
	}
	return result{wall: median(walls), cpu: median(cpus), anonMiB: peak}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

func (b *bench) run(j job) (r result) {
	// The kernel may drop an idle file's pages at any time, so settle the cache just before each run.
	for _, path := range j.input.paths {
		if j.cold {
			evict(path)
		} else {
			warm(path)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, j.args[0], j.args[1:]...)
	cmd.Env = append(os.Environ(), j.env...)
	var stdout, stderr bytes.Buffer
	cores := 2
	if j.oneCore {
		cores = 1
	}
	onCores(cores, func() {
		start := time.Now()
		if j.shows != nil {
			r.err = untilShown(ctx, cmd, j.shows, func() { r.wall, r.anonMiB = time.Since(start).Seconds(), anonMiB(cmd.Process.Pid) })
			return
		}
		if cmd.Stderr = &stderr; j.counted {
			cmd.Stdout = &stdout
		}
		check(cmd.Start())
		peak := watchMemory(cmd.Process.Pid)
		r.err = cmd.Wait()
		r.wall, r.anonMiB = time.Since(start).Seconds(), peak()
	})
	r.cpu = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	switch {
	case ctx.Err() != nil:
		r.err = fmt.Errorf("stopped after %s", b.timeout)
	case r.err != nil:
		r.err = fmt.Errorf("%w: %.300s", r.err, strings.Join(strings.Fields(stderr.String()), " "))
	case j.counted:
		r.err = j.input.planted.verify(stdout.Bytes())
	}
	return r
}

// output runs a command that is not timed, and has to succeed.
func output(cmd *exec.Cmd) []byte {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		log.Panicf("%s: %v: %s", filepath.Base(cmd.Path), err, &stderr)
	}
	return out
}
