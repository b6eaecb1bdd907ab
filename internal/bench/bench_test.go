//go:build linux

package main

import (
	"strings"
	"testing"
	"time"
)

func TestSummarize(t *testing.T) {
	runs := []result{{9, 1, 30, nil}, {1, 2, 50, nil}, {2, 8, 40, nil}, {4, 3, 10, nil}}
	if got, want := summarize(runs[:3]), (result{2, 2, 50, nil}); got != want {
		t.Errorf("of three runs: got %v, want %v", got, want)
	}
	if got, want := summarize(runs), (result{3, 2.5, 50, nil}); got != want {
		t.Errorf("of four runs: got %v, want %v", got, want)
	}
}

// TestAWrongScanMeetsNoTarget has a shell stand in for lacuna.
func TestAWrongScanMeetsNoTarget(t *testing.T) {
	for script, want := range map[string]string{
		`echo '{"rule":"duplicate-key"}'`:         "met",
		`echo '{"rule":"duplicate-key"}'; exit 3`: "FAILED",
		`true`: "FAILED",
		`echo '{"rule":"duplicate-key"}'; echo '{"rule":"null-dropped"}'`: "FAILED",
	} {
		b := bench{runs: 1, timeout: time.Minute}
		r := b.race(job{args: []string{"sh", "-c", script}, oneCore: true, counted: true, input: input{planted: planted{duplicates: 1}}})
		if got := (target{least: 2}).judge(2, r...)[2]; !strings.Contains(got, want) || b.failed != (want == "FAILED") {
			t.Errorf("%s: got %s and failed: %v, want %s", script, got, b.failed, want)
		}
	}
}
