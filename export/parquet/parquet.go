// Package parquet writes a scan as Parquet tables for dashboards: findings,
// coverage and, if asked for, changes. Their columns have the names of the JSON
// fields, and are null where the JSON leaves a field out.
//
// A table appears whole or not at all. It records the cluster and the scan that
// wrote it, which is how a rerun tells its own files from anyone else's.
package parquet

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

const (
	findingsFile = "findings.parquet"
	coverageFile = "coverage.parquet"
	changesFile  = "changes.parquet"
)

// Options says where the tables of one scan go. Write and NewChanges must be
// given the same.
type Options struct {
	Dir, Cluster string
	// Partition puts the tables in Dir/cluster=Cluster/date=Date.
	Partition bool
	Date      time.Time // its day in UTC
	// ScanTime is a column of findings and coverage, and tells this scan's files from an earlier one's.
	ScanTime time.Time
}

// Write writes findings.parquet and coverage.parquet. It removes the
// changes.parquet of an earlier scan, which would not agree with them, so a scan
// that has changes of its own commits them first.
func Write(o Options, r *report.Report) error {
	findings, err := create[findingRow](o, findingsFile)
	if err != nil {
		return err
	}
	defer findings.discard()
	coverage, err := create[coverageRow](o, coverageFile)
	if err != nil {
		return err
	}
	defer coverage.discard()

	// Both are complete on disk before either replaces anything, so a full disk leaves the old pair.
	if err := findings.finish(findingRows(o, r.Findings)); err != nil {
		return err
	}
	if err := coverage.finish(coverageRows(o, &r.Coverage)); err != nil {
		return err
	}
	if err := removeStaleChanges(o); err != nil {
		return err
	}
	if err := findings.publish(); err != nil {
		return err
	}
	return coverage.publish()
}

func removeStaleChanges(o Options) error {
	removeDrafts(o.folder(), changesFile)
	path := filepath.Join(o.folder(), changesFile)
	if found, err := readOrigin(path); err == nil && found.cluster == o.origin().cluster && found != o.origin() {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("removing the changes of an earlier scan: %w", err)
		}
	}
	return nil
}

func (o Options) folder() string {
	if !o.Partition {
		return o.Dir
	}
	return filepath.Join(o.Dir, "cluster="+partitionValue(o.Cluster), "date="+o.Date.UTC().Format(time.DateOnly))
}

// partitionValue escapes a label as Hive does, so that it is one folder's name
// on any system and readers decode it to the label again.
func partitionValue(label string) string {
	const hiveNull = "__HIVE_DEFAULT_PARTITION__"
	if label == "" {
		return hiveNull
	}
	value := strings.ReplaceAll(url.QueryEscape(text(label)), "+", "%20")
	// Windows drops a final dot, and readers take these two words for no value.
	if last := len(value) - 1; value[last] == '.' || value == hiveNull || strings.EqualFold(value, "null") {
		value = fmt.Sprintf("%s%%%02X", value[:last], value[last])
	}
	return value
}
