package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/export/parquet"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/storage"
)

// A shard is one of several shares of a fleet. The zero value is all of it.
type shard struct{ index, count uint64 }

func (s *shard) parse(text string) error {
	index, count, _ := strings.Cut(text, "/")
	var errIndex, errCount error
	s.index, errIndex = strconv.ParseUint(index, 10, 64)
	s.count, errCount = strconv.ParseUint(count, 10, 64)
	if errIndex != nil || errCount != nil || s.index >= s.count {
		return errors.New("it must be I/N, with I from 0 to N-1")
	}
	return nil
}

// has goes by the name alone, so a folder that appears while the shards run moves no other cluster.
func (s shard) has(cluster string) bool {
	sum := sha256.Sum256([]byte(cluster))
	return s.count == 0 || binary.BigEndian.Uint64(sum[:])%s.count == s.index
}

// clustersIn returns the subfolders of a fleet, less hidden ones and a volume's lost+found.
func clustersIn(fleet string) (clusters []string, err error) {
	entries, err := os.ReadDir(fleet)
	if err != nil {
		return nil, fmt.Errorf("--fleet: %w", err)
	}
	for _, entry := range entries {
		// A link that leads nowhere is a cluster whose evidence is missing, and is reported as one.
		if info, err := os.Stat(filepath.Join(fleet, entry.Name())); (err != nil || info.IsDir()) && !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "lost+found" {
			clusters = append(clusters, entry.Name())
		}
	}
	if clusters == nil {
		return nil, fmt.Errorf("%s has no subfolder; --fleet takes a folder with one for each cluster", fleet)
	}
	return clusters, nil
}

func (o *scanOptions) runFleet(ctx context.Context, paths []string) error {
	switch {
	case len(paths) > 0 || o.flags.Changed("endpoints"):
		return errors.New("--fleet takes the place of other evidence")
	case o.cluster != "":
		return errors.New("--cluster has no effect with --fleet, where each folder names its cluster")
	case o.output == "html":
		return errors.New("-o html reports on one cluster; scan its folder without --fleet")
	}
	clusters, err := clustersIn(o.fleet)
	if err != nil {
		return err
	}
	options, err := o.prepare([]string{o.fleet})
	if err != nil {
		return err
	}
	o.parquet.Partition, o.filter.KindsOptional = true, true
	all := &report.Report{Rules: scanner.Rules(), Coverage: report.Coverage{Inputs: []report.Input{}, Notes: []report.Note{}}}
	share := slices.DeleteFunc(slices.Clone(clusters), func(name string) bool { return !o.shard.has(name) })
	if o.shard.count > 0 {
		fmt.Fprintf(o.err, "Clusters in shard %d/%d: %d of %d.\n", o.shard.index, o.shard.count, len(share), len(clusters))
	}
	for _, options.Cluster = range share {
		r, err := o.scanMember(ctx, options)
		if err != nil {
			return err
		}
		fmt.Fprintf(o.err, "cluster %s\n", finding.Printable(r.Cluster))
		if err := export.Coverage(o.err, &r.Coverage, styleOf(o.errTerminal)); err != nil {
			return err
		}
		all.Findings = append(all.Findings, r.Findings...)
		all.Coverage.Inputs, all.Coverage.Notes = append(all.Coverage.Inputs, r.Coverage.Inputs...), append(all.Coverage.Notes, r.Coverage.Notes...)
		all.Coverage.Objects, all.Coverage.Judged = all.Coverage.Objects+r.Coverage.Objects, all.Coverage.Judged+r.Coverage.Judged
	}
	slices.SortStableFunc(all.Findings, func(a, b finding.Finding) int { return finding.Compare(&a, &b) })
	if err := cmp.Or(o.print(all, nil), o.verdict(all)); err != nil || !all.Coverage.Incomplete() {
		return err
	}
	return exitIncomplete
}

// scanMember scans one cluster of a fleet. Bad evidence is a blind spot in its report; only a failure to write is an error.
func (o *scanOptions) scanMember(ctx context.Context, options scanner.Options) (*report.Report, error) {
	folder := filepath.Join(o.fleet, options.Cluster)
	progress, quiet := o.progressBar()
	defer quiet()
	options.Progress = progress
	s, err := scanner.Open(ctx, []string{folder}, options)
	if err == nil {
		defer s.Close()
		var r *report.Report
		if r, err = o.scan(ctx, s); !errors.Is(err, storage.ErrChanged) {
			return r, err
		}
	}
	if ctx.Err() != nil {
		return nil, err
	}
	r := &report.Report{Cluster: options.Cluster}
	r.Coverage.Notes = []report.Note{{Topic: "unreadable", Count: 1, File: folder, Incomplete: true, Text: "The cluster could not be scanned: " + oneLine(err) + "."}}
	if tables := o.parquet; tables.Dir != "" {
		tables.Cluster = options.Cluster
		return r, parquet.Write(tables, r)
	}
	return r, nil
}
