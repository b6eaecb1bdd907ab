package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// crowd returns n findings, each with its own object, ID and key.
func crowd(n int) fakeEngine {
	engine := incident()
	kinds := engine.report.Findings
	findings := make([]finding.Finding, n)
	for i := range findings {
		f := kinds[i%len(kinds)]
		f.Namespace, f.Name, f.User = fmt.Sprint("team-", i%997), fmt.Sprint("service-", i), fmt.Sprint("user-", i%89)
		f.Keys = []string{fmt.Sprint("name=SETTING_", i)}
		f.Message = strings.Replace(f.Message, "DB_HOST", fmt.Sprint("SETTING_", i), 1)
		f.Time, f.Revision = noon.Add(time.Duration(i*7919%3600)*time.Second), int64(i+1)
		f.ID = finding.NewID(f.Rule, f.Object, f.Path)
		findings[i] = f
	}
	slices.SortFunc(findings, func(a, b finding.Finding) int { return finding.Compare(&a, &b) })
	engine.report.Findings = findings
	return engine
}

// BenchmarkKeyPress measures one key among 100,000 findings at 160x48: the
// update, the commands that it starts, and the view. A frame at 60 Hz is 16.7 ms.
func BenchmarkKeyPress(b *testing.B) {
	s := start(b, crowd(100_000), 160, 48)
	for _, test := range []struct{ name, before, key, after string }{
		{"move", "", "j", ""},
		{"sort", "", "s", ""},
		{"group", "", "b", ""},
		{"select all", "", "A", "esc"},
		{"open", "G", "enter", "esc"},
		{"filter by a letter that all have", "/", "e", "esc"},
		{"filter by a word that all have", "/settin", "g", "esc"},
		{"filter by a word that few have", "/service-123", "4", "esc"},
		{"filter by fields", "/ns:team-1 space user:", "u", "esc"},
	} {
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				s.keys(test.before)
				b.StartTimer()
				s.keys(test.key).View()
				b.StopTimer()
				s.keys(test.after)
				b.StartTimer()
			}
		})
	}
}

// BenchmarkCatalog measures the indexing that ends the scan, off the model's goroutine.
func BenchmarkCatalog(b *testing.B) {
	r := crowd(100_000).report
	for b.Loop() {
		newCatalog(r)
	}
}
