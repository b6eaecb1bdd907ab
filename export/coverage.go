package export

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

const (
	namedInputs = 3 // more inputs of one format are summed up
	listedNotes = 8
)

// Coverage writes a short note on what a scan read and what it could not see.
// It stays short however many inputs there were.
func Coverage(w io.Writer, c *report.Coverage, style Style) error {
	s := screen{style: style}
	for _, inputs := range byFormat(c.Inputs) {
		if len(inputs) > namedInputs {
			s.paragraph("Read ", cell{faint, count(len(inputs), "input") + " (" + inputs[0].Format + "): " + contents(inputs...) + "."})
			continue
		}
		for _, in := range inputs {
			s.paragraph("Read ", cell{faint, in.File + " (" + in.Format + "): " + contents(in) + "."})
		}
	}
	notes := gravestFirst(c.Notes)
	for _, note := range notes[:min(len(notes), listedNotes)] {
		if note.Incomplete {
			s.paragraph("Incomplete: ", cell{yellow, noteText(note)})
		} else {
			s.paragraph("Note: ", cell{faint, noteText(note)})
		}
	}
	if more := len(notes) - listedNotes; more > 0 {
		s.paragraph("", cell{faint, "… and " + count(more, "more note") + ": lacuna scan -o json lists them all."})
	}
	return s.flush(w)
}

func byFormat(inputs []report.Input) [][]report.Input {
	var groups [][]report.Input
	for _, in := range inputs {
		i := slices.IndexFunc(groups, func(group []report.Input) bool { return group[0].Format == in.Format })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], in)
	}
	return groups
}

func gravestFirst(notes []report.Note) []report.Note {
	var grave, mild []report.Note
	for _, note := range notes {
		if note.Incomplete {
			grave = append(grave, note)
		} else {
			mild = append(mild, note)
		}
	}
	return append(grave, mild...)
}

// noteText returns a note's sentence, and its first place unless the sentence names it.
func noteText(note report.Note) string {
	if strings.Contains(note.Text, note.File) {
		return note.Text
	}
	first := cite(finding.Source{File: note.File, Line: note.Line})
	return strings.TrimSuffix(note.Text, ".") + " (" + onlyIf(note.Count > 1, "first in ") + first + ")."
}

// contents describes what inputs of one format hold, taken together.
func contents(inputs ...report.Input) string {
	var sum report.Input
	var checksums, compacted []string
	checksumCounts := map[string]int64{}
	for _, in := range inputs {
		sum.Bytes += in.Bytes
		sum.Records += in.Records
		sum.MetadataWrites += in.MetadataWrites
		sum.RequestWrites += in.RequestWrites
		sum.RequestResponseWrites += in.RequestResponseWrites
		sum.Revision = max(sum.Revision, in.Revision)
		sum.From, sum.To = earlier(sum.From, in.From), slices.MaxFunc([]time.Time{sum.To, in.To}, time.Time.Compare)
		if in.Compacted != 0 {
			compacted = append(compacted, number(in.Compacted))
		}
		if checksumCounts[in.Checksum]++; checksumCounts[in.Checksum] == 1 && in.Checksum != "" {
			checksums = append(checksums, in.Checksum)
		}
	}
	if len(checksumCounts) > 1 {
		for i, state := range checksums {
			checksums[i] += " in " + number(checksumCounts[state])
		}
	}
	history := around("history compacted before revision ", finding.Some(compacted, 1), "")
	if len(inputs) > 1 {
		history = around("history compacted in ", number(len(compacted)), " of them")
	}
	return join("; ",
		join(" ",
			humanize.IBytes(uint64(max(sum.Bytes, 0)))+",", count(sum.Records, "record"),
			around("up to revision ", number(sum.Revision), ""),
			around("from ", stamp(sum.From), " to "+stamp(sum.To))),
		history,
		around("checksum ", strings.Join(checksums, ", "), ""),
		around("writes by audit level: ", join(", ",
			level(sum.RequestResponseWrites, "RequestResponse"),
			level(sum.RequestWrites, "Request"),
			level(sum.MetadataWrites, "Metadata")), ""),
	)
}

func level(writes int64, name string) string {
	return onlyIf(writes > 0, humanize.Comma(writes)+" "+name)
}

// earlier returns the earlier of two times, of which a zero one is unknown.
func earlier(a, b time.Time) time.Time {
	if b.IsZero() || !a.IsZero() && a.Before(b) {
		return a
	}
	return b
}
