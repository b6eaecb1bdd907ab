package lab

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// Lacuna returns the path of the binary under test: $LACUNA_BIN, or else one
// that is built once for the test process.
func Lacuna(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("LACUNA_BIN"); path != "" {
		return path
	}
	path, err := build()
	must(t, err)
	return path
}

// build puts the binary beside the test's own, in a folder that go test removes.
var build = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(self), "lacuna"+filepath.Ext(strings.TrimSuffix(self, ".test")))
	_, err = output(exec.Command("go", "build", "-o", path, "github.com/lacuna-k8s/lacuna/cmd/lacuna"))
	return path, err
})

// Run runs the binary under test, which has to exit 0, and returns its stdout.
func Run(t testing.TB, args ...string) string {
	t.Helper()
	out, err := output(command(t, t.TempDir(), Lacuna(t), args...))
	must(t, err)
	return out
}

// Scan returns the findings of lacuna scan with these files and flags.
func Scan(t testing.TB, args ...string) []finding.Finding {
	t.Helper()
	var findings []finding.Finding
	for line := range strings.Lines(Run(t, append([]string{"scan", "-o", "jsonl"}, args...)...)) {
		var f finding.Finding
		must(t, json.Unmarshal([]byte(line), &f))
		findings = append(findings, f)
	}
	return findings
}
