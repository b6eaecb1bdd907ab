//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// onCores calls start on a thread that is confined to n cores. The processes that it starts inherit that.
func onCores(n int, start func()) {
	var allowed, chosen unix.CPUSet
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(unix.SchedGetaffinity(0, &allowed))
	if allowed.Count() < n {
		log.Panicf("the benchmark needs %d cores", n)
	}
	for cpu := 0; chosen.Count() < n; cpu++ {
		if allowed.IsSet(cpu) {
			chosen.Set(cpu)
		}
	}
	check(unix.SchedSetaffinity(0, &chosen))
	defer func() { check(unix.SchedSetaffinity(0, &allowed)) }()
	start()
}

var rssAnon = regexp.MustCompile(`RssAnon:\s*(\d+) kB`)

// anonMiB returns a process's private memory, or 0 if it has ended.
func anonMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := rssAnon.FindSubmatch(status); match != nil {
		return must(strconv.ParseFloat(string(match[1]), 64)) / 1024
	}
	return 0
}

// watchMemory samples a process until peak is called. The kernel's own high-water mark would count mapped files.
func watchMemory(pid int) (peak func() float64) {
	highest := make(chan float64)
	go func() {
		for seen := 0.0; ; seen = max(seen, anonMiB(pid)) {
			select {
			case highest <- seen:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() float64 { return <-highest }
}

func warm(path string) {
	file := must(os.Open(path))
	defer file.Close()
	for buffer := make([]byte, 1<<20); ; {
		if n, _ := file.Read(buffer); n == 0 {
			return
		}
	}
}

func evict(path string) {
	file := must(os.Open(path))
	defer file.Close()
	check(file.Sync()) // dirty pages would stay
	check(unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
}

// printSHA256 maps the file, since sha256sum copies it and may not use the CPU's SHA instructions.
func printSHA256(path string) {
	file := must(os.Open(path))
	defer file.Close()
	data := must(unix.Mmap(int(file.Fd()), 0, int(must(file.Stat()).Size()), unix.PROT_READ, unix.MAP_SHARED))
	fmt.Printf("%x\n", sha256.Sum256(data))
}
