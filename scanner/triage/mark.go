// Package triage remembers what people decided about findings.
//
// A mark holds a [finding.Occurrence], so it finds its finding again in
// tomorrow's evidence but does not hide a later loss at the same place. Marks
// live in a text file that several processes may change at once.
package triage

import (
	"fmt"
	"iter"
	"slices"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A Verdict is what someone decided about a finding.
type Verdict string

// The verdicts.
const (
	Unmarked     Verdict = ""
	Acknowledged Verdict = "acknowledged"
	FalseAlarm   Verdict = "false-alarm"
	Fixed        Verdict = "fixed"
)

// A mark is one line of the file.
type mark struct {
	Verdict Verdict `json:"triage"`
	Note    string  `json:"note,omitempty"`
	Cluster string  `json:"cluster,omitempty"`
	finding.Occurrence
}

// A subject is what a mark is about, in a form that can be compared.
type subject struct {
	write
	uid, keys string
}

// A write is a place in a cluster, with as much as is known of the write to it.
type write struct {
	cluster, id, auditID string
	revision             int64
}

func (m *mark) subject() subject {
	return subject{write{m.Cluster, m.ID, m.AuditID, m.Revision}, m.UID, fmt.Sprintf("%q", m.Keys)}
}

// An index finds the marks that cover a finding without trying every mark at
// its place, which a controller in a loop can hit many thousands of times.
type index struct {
	marks   []mark
	shelves map[shelf][]int
}

// A shelf holds the marks of one place that share an audit ID, or a revision,
// or only the fact of having or lacking them.
type shelf struct {
	write
	hasAuditID, hasRevision bool
}

func newIndex(marks []mark) index {
	x := index{marks, make(map[shelf][]int, len(marks))}
	for i, m := range marks {
		file := func(s shelf) {
			s.cluster, s.id = m.Cluster, m.ID
			x.shelves[s] = append(x.shelves[s], i)
		}
		if m.AuditID != "" {
			file(shelf{write: write{auditID: m.AuditID}})
		}
		if m.Revision != 0 {
			file(shelf{write: write{revision: m.Revision}})
		}
		file(shelf{hasAuditID: m.AuditID != "", hasRevision: m.Revision != 0})
	}
	return x
}

// covering yields the positions of the marks that cover f: those that name its
// write before those that cannot tell, and newer before older.
func (x index) covering(f *finding.Finding) iter.Seq[int] {
	return func(yield func(int) bool) {
		hasAuditID, hasRevision := f.AuditID != "", f.Revision != 0
		for _, try := range [...]struct {
			shelf
			applies bool
		}{
			{shelf{write: write{auditID: f.AuditID}}, hasAuditID},
			{shelf{write: write{revision: f.Revision}}, hasRevision},
			{shelf{}, true},
			{shelf{hasAuditID: true}, !hasAuditID},
			{shelf{hasRevision: true}, !hasRevision},
			{shelf{hasAuditID: true, hasRevision: true}, !hasAuditID && !hasRevision},
		} {
			if !try.applies {
				continue
			}
			try.cluster, try.id = f.Cluster, f.ID
			for _, i := range slices.Backward(x.shelves[try.shelf]) {
				if x.marks[i].Covers(f) && !yield(i) {
					return
				}
			}
		}
	}
}
