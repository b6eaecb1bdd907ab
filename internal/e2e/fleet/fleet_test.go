//go:build e2e

package fleet

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batch "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

const (
	jobFile     = "../../../deploy/job.yaml"
	cronJobFile = "../../../deploy/cronjob.yaml"
	corpus      = "../../../testdata/corpus"
)

func TestTheManifestsRunOneJob(t *testing.T) {
	var job batch.Job
	var cronJob batch.CronJob
	must(t, yaml.UnmarshalStrict(read(t, jobFile), &job))
	must(t, yaml.UnmarshalStrict(read(t, cronJobFile), &cronJob))
	if diff := cmp.Diff(job.Spec, cronJob.Spec.JobTemplate.Spec); diff != "" {
		t.Error(diff)
	}
	for _, mount := range job.Spec.Template.Spec.Containers[0].VolumeMounts {
		if mount.ReadOnly != (mount.Name == "evidence") {
			t.Errorf("%s has readOnly: %v", mount.Name, mount.ReadOnly)
		}
	}
}

func TestFleet(t *testing.T) {
	c := lab.Start(t, lab.Options{Controllers: lab.WorkloadControllers})
	// The server now refuses any Pod that could run as root.
	c.As(t, lab.Admin).Kubectl("", "label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")

	// run plays the kubelet for a Job, and compares its tables with those of one unsharded scan.
	run := func(t *testing.T, job, evidence, victim string) (status batch.JobStatus, exits map[string][]int, results string) {
		before, results := digests(t, evidence), t.TempDir()
		k := kubelet{t, c.As(t, lab.Kubelet), map[string]string{"lacuna-evidence": evidence, "lacuna-results": results}, victim}
		status, exits = k.runJob(job)
		equal(t, "the evidence", before, digests(t, evidence))

		whole := t.TempDir()
		out, err := exec.Command(lab.Lacuna(t), "scan", "--fleet", evidence, "--parquet", whole).CombinedOutput()
		if exit := new(exec.ExitError); err != nil && (!errors.As(err, &exit) || exit.ExitCode() != 3) {
			t.Fatalf("%v\n%s", err, out)
		}
		for _, name := range []string{"findings", "coverage"} {
			equal(t, "rows of "+name+" that only one side has", "", query(t, "(FROM %[1]s EXCEPT ALL FROM %[2]s) UNION ALL (FROM %[2]s EXCEPT ALL FROM %[1]s)", table(results, name), table(whole, name)))
		}
		equal(t, "clusters with findings", "10", query(t, "SELECT count(DISTINCT cluster) FROM %s", table(results, "findings")))
		return status, exits, results
	}

	t.Run("a killed shard is retried", func(t *testing.T) {
		c.As(t, lab.Admin).Kubectl(string(read(t, jobFile)), "apply", "--validate=strict", "--warnings-as-errors", "-f", "-")
		status, exits, _ := run(t, "lacuna", soundFleet(t), "2")
		equal(t, "the outcome", batch.JobComplete, outcome(status))
		equal(t, "the exit codes", map[string][]int{"0": {0}, "1": {0}, "2": {killed, 0}, "3": {0}}, exits)
	})

	t.Run("bad evidence is not retried, and stops no other cluster", func(t *testing.T) {
		evidence := soundFleet(t)
		snapshot := read(t, corpus+"/reports-1.34.3/history.db.gz")
		write(t, evidence+"/cut/history.db.gz", snapshot[:200])
		write(t, evidence+"/a-wrong-file/notes.txt", []byte("The backup failed.\n"))
		write(t, evidence+"/mixed/one.db.gz", snapshot)
		write(t, evidence+"/mixed/another.db.gz", read(t, corpus+"/seeds-1.34/history.db.gz"))
		must(t, os.Mkdir(evidence+"/empty", 0o755))

		admin := c.As(t, lab.Admin)
		admin.Kubectl(string(read(t, cronJobFile)), "apply", "--validate=strict", "--warnings-as-errors", "-f", "-")
		admin.Kubectl("", "create", "job", "tonight", "--from=cronjob/lacuna-nightly")
		status, exits, results := run(t, "tonight", evidence, "")
		equal(t, "the outcome", batch.JobFailed, outcome(status))
		equal(t, "the exit codes", map[string][]int{"0": {3}, "1": {3}, "2": {3}, "3": {0}}, exits)
		equal(t, "the failed indexes", new("0-2"), status.FailedIndexes)
		equal(t, "the blind spots", "a-wrong-file\ncut\nempty\nmixed", query(t, "SELECT DISTINCT cluster FROM %s WHERE incomplete ORDER BY 1", table(results, "coverage")))
	})
}

// soundFleet makes two clusters of each of five recordings: one of a backup alone, and one with its log.
func soundFleet(t *testing.T) string {
	fleet := t.TempDir()
	for _, recording := range []string{"reports-1.25.3", "reports-1.34.3", "seeds-1.18", "seeds-1.20", "seeds-1.34"} {
		for _, file := range []string{"-backup/compacted.db.gz", "-full/history.db.gz", "-full/audit.log.gz"} {
			write(t, filepath.Join(fleet, recording+file), read(t, filepath.Join(corpus, recording, filepath.Base(file))))
		}
	}
	return fleet
}

// table is a query for one table of all clusters, less the columns that say when it was written.
func table(dir, name string) string {
	return fmt.Sprintf("(SELECT * EXCLUDE (scan_time, date) FROM read_parquet('%s/*/*/%s.parquet', hive_partitioning = true) QUALIFY date = max(date) OVER (PARTITION BY cluster))", strings.ReplaceAll(dir, "'", "''"), name)
}

func query(t *testing.T, format string, tables ...any) string {
	t.Helper()
	out, err := exec.Command(lab.DuckDB.Path(t), "-no-init", "-bail", "-list", "-noheader", "-c", fmt.Sprintf(format, tables...)).CombinedOutput()
	if err != nil {
		t.Fatalf("duckdb: %v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func digests(t *testing.T, dir string) map[string][sha256.Size]byte {
	sums := map[string][sha256.Size]byte{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sums[path] = sha256.Sum256(read(t, path))
		}
		return err
	}))
	return sums
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o444))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
