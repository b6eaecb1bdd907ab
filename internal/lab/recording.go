package lab

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// A View is the evidence that one scan is given.
type View string

// The views.
const (
	Compacted View = "compacted" // a snapshot with one revision of each key
	History   View = "history"   // a snapshot that was never compacted
	Audit     View = "audit"     // the log with requests and responses
	Request   View = "request"   // the log with requests only
	Joined    View = "joined"    // History, and the log with no bodies
)

// Views lists every view.
var Views = []View{Compacted, History, Audit, Request, Joined}

// A Recording is a folder that holds every view of one cluster.
type Recording string

// Files returns the files of a view.
func (r Recording) Files(v View) []string {
	switch v {
	case Compacted, History:
		return []string{r.file(string(v) + ".db")}
	case Joined:
		return []string{r.file("history.db"), r.MetadataLog()}
	default:
		return []string{r.file(string(v) + ".log")}
	}
}

// MetadataLog returns the path of the log with no bodies.
func (r Recording) MetadataLog() string { return r.file("metadata.log") }

func (r Recording) file(name string) string { return filepath.Join(string(r), name) }

// EvidenceDir returns an empty folder for a test's evidence. If $LAB_KEEP is
// set, it is the folder there with the test's name, and outlives the test.
func EvidenceDir(t testing.TB) string {
	t.Helper()
	keep := os.Getenv("LAB_KEEP")
	if keep == "" {
		return t.TempDir()
	}
	dir := filepath.Join(keep, t.Name())
	must(t, os.RemoveAll(dir))
	must(t, os.MkdirAll(dir, 0o700))
	return dir
}

// Record writes every view into dir. It compacts etcd, so call it last.
func (c *Cluster) Record(t testing.TB, dir string) Recording {
	t.Helper()
	r := Recording(dir)
	c.Snapshot(t, r.Files(History)[0])
	c.Compact(t)
	c.Snapshot(t, r.Files(Compacted)[0])
	log, err := os.ReadFile(c.AuditLog)
	must(t, err)
	log = wholeLines(log)
	must(t, os.WriteFile(r.Files(Audit)[0], log, 0o600))
	for level, path := range map[auditv1.Level]string{auditv1.LevelRequest: r.Files(Request)[0], auditv1.LevelMetadata: r.MetadataLog()} {
		lower, err := LowerLevel(log, level)
		must(t, err)
		must(t, os.WriteFile(path, lower, 0o600))
	}
	return r
}

// Snapshot saves a snapshot of etcd as it is.
func (c *Cluster) Snapshot(t testing.TB, path string) {
	t.Helper()
	c.Etcdctl(t, "snapshot", "save", path)
}

// Compact leaves one revision of each key, and no trace of the others in free pages.
func (c *Cluster) Compact(t testing.TB) {
	t.Helper()
	var answer struct{ Header struct{ Revision int64 } }
	must(t, json.Unmarshal([]byte(c.Etcdctl(t, "get", "/", "--write-out=json")), &answer))
	c.Etcdctl(t, "compact", "--physical", strconv.FormatInt(answer.Header.Revision, 10))
	c.Etcdctl(t, "defrag")
}

// Etcdctl runs etcdctl on the cluster's etcd, and returns its stdout.
func (c *Cluster) Etcdctl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := output(command(t, c.dir, Etcdctl.Path(t), append([]string{"--endpoints=" + c.EtcdURL, "--command-timeout=5m"}, args...)...))
	must(t, err)
	return out
}
