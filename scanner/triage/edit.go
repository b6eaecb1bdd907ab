package triage

import (
	"slices"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A Decision is a verdict on one finding. Unmarked takes its marks away.
type Decision struct {
	Finding *finding.Finding
	Verdict Verdict
	Note    string
}

// An Edit is what one call of Set did, for Undo.
type Edit struct {
	removed, added []mark
}

// Set saves decisions: all of them, or none.
func (f *File) Set(decisions []Decision) (Edit, error) {
	var edit Edit
	err := f.update(func(marks []mark) []mark {
		index := newIndex(marks)
		replaced := make(map[subject]bool, len(decisions))
		for _, d := range decisions {
			if d.Verdict == Unmarked {
				for i := range index.covering(d.Finding) {
					replaced[marks[i].subject()] = true
				}
				continue
			}
			// A mark made in another view may cover other findings too, so it stays.
			m := mark{d.Verdict, d.Note, d.Finding.Cluster, d.Finding.Occurrence()}
			replaced[m.subject()] = true
			edit.added = append(edit.added, m)
		}
		marks = slices.DeleteFunc(marks, func(m mark) bool {
			gone := replaced[m.subject()]
			if gone {
				edit.removed = append(edit.removed, m)
			}
			return gone
		})
		return append(marks, edit.added...)
	})
	return edit, err
}

// Undo takes an edit back, except where another process has marked the same
// finding since.
func (f *File) Undo(edit Edit) error {
	type decided struct {
		subject
		verdict Verdict
		note    string
	}
	added := make(map[decided]bool, len(edit.added))
	for _, m := range edit.added {
		added[decided{m.subject(), m.Verdict, m.Note}] = true
	}
	return f.update(func(marks []mark) []mark {
		taken := make(map[subject]bool, len(marks))
		marks = slices.DeleteFunc(marks, func(m mark) bool {
			about := m.subject()
			ours := added[decided{about, m.Verdict, m.Note}]
			if !ours {
				taken[about] = true
			}
			return ours
		})
		for _, m := range edit.removed {
			if !taken[m.subject()] {
				marks = append(marks, m)
			}
		}
		return marks
	})
}
