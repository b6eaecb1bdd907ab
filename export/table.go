package export

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// Table writes a row for each finding, with its place, message and author
// folded beneath it, and then a summary. With foldInfo, findings of severity
// info are only counted.
func Table(w io.Writer, r *report.Report, style Style, foldInfo bool) error {
	listed := worstFirst(r.Findings)
	if foldInfo {
		listed = slices.DeleteFunc(listed, func(f *finding.Finding) bool { return f.Severity == finding.Info })
	}
	rows := [][]cell{headings("ID", "SEVERITY", "STATUS", "RULE", "OBJECT")}
	for _, f := range listed {
		rows = append(rows, append(identity(f), cell{plain, f.Rule}, cell{bold, subject(r, f)}))
	}
	widths := measure(rows)

	s := screen{style: style}
	if len(listed) > 0 {
		s.row(widths, rows[0])
	}
	for i, f := range listed {
		s.finding(f, widths, rows[i+1])
		s.newline()
	}
	s.paragraph("", cell{bold, verdict(r)})
	if folded := len(r.Findings) - len(listed); folded > 0 {
		s.paragraph("", cell{plain, count(folded, "info finding") + " not shown: add --severity info to list all."})
	}
	if len(listed) > 0 {
		s.paragraph("", cell{plain, "For the story and the repair: lacuna describe " + listed[0].ID + " EVIDENCE..."})
	}
	return s.flush(w)
}

func (s *screen) finding(f *finding.Finding, widths columns, row []cell) {
	const indent = "    "
	if last := len(row) - 1; widthOf(row[last].text) <= s.room(widths.total()) {
		s.row(widths, row)
	} else {
		// A name is never cut or folded, so that it can be copied.
		s.row(widths, row[:last])
		s.line(indent, row[last])
	}
	s.paragraph(indent, cell{cyan, place(f)})
	s.paragraph(indent, cell{plain, f.Message})
	for _, value := range f.Values {
		s.paragraph(indent+"value: ", cell{plain, value})
	}
	s.paragraph(indent, cell{faint, circumstances(f)})
}

// Wide writes one whole line for each finding, under a line of headings.
func Wide(w io.Writer, r *report.Report, style Style) error {
	s := screen{style: style}
	if len(r.Findings) == 0 {
		s.line("", cell{bold, verdict(r)})
		return s.flush(w)
	}
	rows := [][]cell{headings("ID", "SEVERITY", "STATUS", "RULE", "CAUSE", "CLUSTER", "KIND", "NAMESPACE", "NAME",
		"TIME", "REVISION", "USER", "INTRODUCED-BY", "PATH", "KEYS", "MESSAGE")}
	for _, f := range worstFirst(r.Findings) {
		row := identity(f)
		for _, text := range []string{
			f.Rule, f.Cause, f.Cluster, f.Kind, f.Namespace, f.Name, stamp(f.Time), number(f.Revision), f.User, f.IntroducedBy,
			f.Path, strings.Join(f.Keys, ","), f.Message + around(" Values: ", strings.Join(f.Values, " "), ""),
		} {
			row = append(row, cell{plain, cmp.Or(text, "-")})
		}
		rows = append(rows, row)
	}
	widths := measure(rows)
	for _, row := range rows {
		s.row(widths, row)
	}
	return s.flush(w)
}

func identity(f *finding.Finding) []cell {
	status := cell{faint, string(f.Status)}
	if f.Status == finding.Open {
		status.ink = bold
	}
	return []cell{{plain, f.ID}, {severityInks[f.Severity], string(f.Severity)}, status}
}

func worstFirst(findings []finding.Finding) []*finding.Finding {
	sorted := make([]*finding.Finding, len(findings))
	for i := range findings {
		sorted[i] = &findings[i]
	}
	slices.SortStableFunc(sorted, finding.Compare)
	return sorted
}
