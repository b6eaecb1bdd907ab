package export

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// Change writes one change as a line and, with withEdits, its keyed diff
// beneath. Nothing is cut, and w gets a single write.
func Change(w io.Writer, c *report.Change, style Style, withEdits bool) error {
	s := screen{style: style}
	s.buf.Grow(256)
	s.line("",
		cell{faint, stamp(c.Time)},
		cell{faint, around("rev ", number(c.Revision), "")},
		cell{plain, author(c)},
		cell{plain, action(c)},
		cell{bold, c.String()},
		cell{yellow, around("[", join(", ", onlyIf(c.Gap, "after a gap"), marks(c)), "]")},
		cell{red, around("[", findingMarks(c), "]")},
	)
	if withEdits {
		for _, e := range c.Edits {
			for _, line := range EditLines(e) {
				s.line("    ", cell{opInks[line.Op], line.Text})
			}
		}
	}
	return s.flush(w)
}

// History writes the versions of one object as a table, oldest first. A line
// between rows marks missing versions, or a new object under the same name.
func History(w io.Writer, changes []report.Change, style Style) error {
	rows := [][]cell{headings("REVISION", "TIME", "USER", "VERB", "CHANGES")}
	for i := range changes {
		c := &changes[i]
		rows = append(rows, []cell{
			{plain, cmp.Or(number(c.Revision), "-")},
			{plain, cmp.Or(stamp(c.Time), "-")},
			{plain, cmp.Or(author(c), "-")},
			{plain, action(c)},
			{},
		})
	}
	widths := measure(rows)

	s := screen{style: style}
	s.row(widths, rows[0])
	uid := ""
	for i := range changes {
		c, row := &changes[i], rows[i+1]
		if uid != "" && c.UID != "" && c.UID != uid {
			s.line("", cell{cyan, "--- created again, with UID " + c.UID})
		}
		uid = cmp.Or(c.UID, uid)
		if c.Gap {
			s.line("", cell{yellow, "... versions are missing here"})
		}
		// Only the list of fields gives way to the width.
		notice := around("[", join(", ", marks(c), findingMarks(c)), "]")
		fields := clip(editedFields(c.Edits), s.room(widths.total()+len(notice)+1))
		row[len(row)-1] = cell{plain, join(" ", notice, fields)}
		if len(c.Findings) > 0 {
			row[len(row)-1].ink = red
		}
		s.row(widths, row)
	}
	return s.flush(w)
}

// author returns the user, or failing that the field manager, which is a tool and not a person.
func author(c *report.Change) string { return cmp.Or(c.User, around("(", c.Manager, ")")) }

func action(c *report.Change) string {
	return cmp.Or(c.Verb, "modified") + around(" ", c.Subresource, "")
}

// marks says how a change differs from one that was stored and seen.
func marks(c *report.Change) string {
	outcome := c.Outcome
	switch outcome {
	case "stored":
		outcome = ""
	case "deleted":
		outcome = onlyIf(c.Verb != "delete", outcome)
	case "unknown":
		outcome = "outcome unknown"
	}
	return join(", ", outcome, onlyIf(c.Replayed, "replayed"))
}

func findingMarks(c *report.Change) string {
	return around("finding ", strings.Join(c.Findings, " "), "")
}

var opSigns = map[report.Op]string{report.Added: "+", report.Removed: "-", report.Changed: "~"}

// editedFields names edits by the last step of their paths, the spec's first:
// "-env[name=DB] ~replicas".
func editedFields(edits []report.Edit) string {
	const most = 12
	var names []string
	for _, e := range placeFirst(edits, "spec") {
		if name := opSigns[e.Op] + lastStep(e.Path); e.Path != "" && !slices.Contains(names, name) {
			if len(names) == most {
				return strings.Join(names, " ") + " " + ellipsis
			}
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

// lastStep returns the last field of a path, with its selector. The keys of
// annotations and labels hold dots, so there it stops at the map.
func lastStep(path string) string {
	for _, field := range []string{"annotations", "labels"} {
		if strings.Contains(path, "metadata."+field+".") {
			return field
		}
	}
	start, depth := 0, 0
	for i, r := range path {
		switch {
		case r == '[':
			depth++
		case r == ']':
			depth--
		case r == '.' && depth == 0:
			start = i + 1
		}
	}
	return path[start:]
}
