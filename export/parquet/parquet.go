// Package parquet writes findings, coverage and changes as Parquet tables.
package parquet

import (
	"errors"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// Options says where the tables go.
type Options struct {
	Dir, Cluster string
	Partition    bool
	Date         time.Time
	ScanTime     time.Time
}

// Write writes findings.parquet and coverage.parquet.
func Write(o Options, r *report.Report) error { return errors.ErrUnsupported }

// Changes writes changes.parquet.
type Changes struct{}

// NewChanges starts changes.parquet.
func NewChanges(o Options) (*Changes, error) { return nil, errors.ErrUnsupported }

// Write adds rows.
func (c *Changes) Write(batch []report.Change) error { return errors.ErrUnsupported }

// Commit puts the file in place.
func (c *Changes) Commit() error { return errors.ErrUnsupported }

// Abort drops the file.
func (c *Changes) Abort() {}
