//go:build unix

package parquet

import (
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// onFullDisk runs write while no file of this process can grow past size.
func onFullDisk(t *testing.T, size int, write func() error) error {
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(size), Max: usual.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	return write()
}

func TestFullDiskKeepsTheOldTables(t *testing.T) {
	o := options(t)
	writeAll(t, o, ordinary.Report(), ordinary.Changes())
	before := files(t, o.Dir)
	o.ScanTime = o.ScanTime.Add(time.Hour)

	// The findings of this report fit, and its coverage does not.
	r := &report.Report{}
	for range 2000 {
		r.Coverage.Inputs = append(r.Coverage.Inputs, report.Input{File: rand.Text()})
	}
	for name, test := range map[string]struct {
		room  int
		write func() error
	}{
		findingsFile: {100, func() error { return Write(o, r) }},
		coverageFile: {len(before[findingsFile]), func() error { return Write(o, r) }},
		changesFile: {100, func() error {
			out, err := NewChanges(o)
			must(t, err)
			return errors.Join(out.Write(ordinary.Changes()), out.Commit())
		}},
	} {
		err := onFullDisk(t, test.room, test.write)
		if !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), name+": ") {
			t.Errorf("%s: got %v", name, err)
		}
		if after := files(t, o.Dir); !maps.Equal(before, after) {
			t.Errorf("%s: the folder changed, and holds %q", name, slices.Sorted(maps.Keys(after)))
		}
	}
}
