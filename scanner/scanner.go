// Package scanner finds what a cluster silently lost, in three steps. Nearly
// every record is innocent, so each step does more for fewer objects.
//
//  1. Index and screen. Package index keeps a few words for each record. The
//     screen then walks each object's distinct versions, in memory that it reuses,
//     for signs: a bad key, something that left, something unstored. It judges nothing.
//  2. Link. A custom resource gets its CRD, a Helm release nominates the
//     objects that it declares, a copy defers to its owner, and logged updates
//     date the revisions. This is done before the screen's walk, which needs the schemas.
//  3. Judge. For an object with a sign, package timeline builds its history,
//     and the rules that the sign wakes read that case.
//
// The nouns, from raw to refined: a record is bytes of evidence; a change is
// what it tells of one write; a timeline is one object's changes in order; a
// case is a timeline with its dependents; a finding is a rule's verdict on a case.
//
// The same index serves stories, histories and replays.
package scanner

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lacuna-k8s/lacuna/decode/crypt"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
	"github.com/lacuna-k8s/lacuna/storage"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// Options say how to read the evidence.
type Options struct {
	Storage storage.Options
	Keys    *crypt.Keys // may be nil
	Cluster string      // a label for the findings
	// NoScreen judges every object by every rule. The findings are the same, only slower.
	NoScreen bool
	// Progress, if set, is called from any goroutine.
	Progress func(report.Progress)
}

// A Scanner holds one cluster's evidence open. It is safe for concurrent use.
type Scanner struct {
	options Options
	index   *index.Index
	inputs  []record.Input

	// What linking found.
	definitions map[index.Resource]func() timeline.Definitions
	releases    map[index.Key][]timeline.Declaration
	clock       func() *timeline.Clock
	joins       bool // there are both stored revisions and logged writes

	// screened holds the signs of the objects that passed, once a scan has screened them all.
	screened atomic.Pointer[map[index.Key]rules.Sign]

	mutex   sync.Mutex
	blind   blindSpots
	origins map[origin]index.Key
}

// The share of a scan's time that has usually passed when each step ends.
const (
	readShare   = 0.6
	screenShare = 0.9
)

// Open reads and links the evidence at some paths.
func Open(ctx context.Context, paths []string, options Options) (*Scanner, error) {
	s := &Scanner{options: options, origins: map[origin]index.Key{}}
	if options.Progress != nil {
		options.Storage.Progress = func(done, total int64) { s.progress("reading", 0, readShare)(float64(done) / float64(max(total, 1))) }
	}
	var err error
	if s.index, err = index.Read(ctx, paths, options.Storage, options.Keys); err != nil {
		return nil, err
	}
	s.inputs = s.index.Inputs()
	s.index.Counts = append(s.index.Counts, make([]index.InputCount, len(s.inputs)-len(s.index.Counts))...)
	if err := s.link(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close releases the evidence. What the scanner has returned stays valid.
func (s *Scanner) Close() error { return s.index.Close() }

// HasDatabase reports whether the evidence includes an etcd or kine database.
func (s *Scanner) HasDatabase() bool { return s.has(record.Revision) }

func (s *Scanner) has(form record.Form) bool {
	return slices.ContainsFunc(s.inputs, func(input record.Input) bool { return input.Form == form })
}

func (s *Scanner) progress(step string, from, to float64) func(float64) {
	return func(fraction float64) {
		if s.options.Progress != nil {
			s.options.Progress(report.Progress{Step: step, Fraction: from + (to-from)*fraction})
		}
	}
}
