package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// How much room each part of a story gets, so that the whole fits one screen.
const (
	lostLines    = 8
	requestLines = 10
	changeLines  = 8
	mostAffected = 4
	mostSources  = 6
)

// Story writes everything that is known about one finding. Long parts are cut,
// with a pointer to the rest; the commands of the repair are always whole.
func Story(w io.Writer, st *report.Story, style Style) error {
	const indent = "  "
	const inHistory = "lacuna history --diff shows all"
	f := &st.Finding
	s := screen{style: style}
	s.line("", append(identity(f), cell{plain, ruleAndCause(f)})...)
	s.line("", cell{bold, f.String()})
	s.paragraph("", cell{cyan, place(f)})
	s.paragraph("", cell{plain, f.Message})

	s.part(lostTitle(f), diffCells(st.Lost), lostLines, inHistory)
	if roles := cast(st); len(roles) > 0 {
		s.heading("Who and when")
		for _, r := range roles {
			s.paragraph(roleLead(r.Name), cell{plain, r.Deed})
			s.paragraph(roleLead(""), cell{faint, r.Proof})
		}
	}
	s.part("The request", requestCells(st), requestLines, "the audit log has all")
	if st.Trigger != nil {
		s.part(diffTitle(st.Trigger), diffCells(placeFirst(st.Trigger.Edits, f.Path)), changeLines, inHistory)
	}

	var affected, sources []string
	for _, a := range f.Affected {
		affected = append(affected, a.Kind+" "+a.Name+" ("+fate(a)+")")
	}
	if affected != nil {
		s.heading("Affected: " + reach(f.Affected))
		s.paragraph(indent, cell{plain, finding.Some(affected, mostAffected)})
	}
	for _, source := range f.Sources {
		sources = append(sources, join(" in ", source.Role, cite(source)))
	}
	if sources != nil {
		s.newline()
		s.paragraph("Evidence: ", cell{plain, finding.Some(sources, mostSources)})
	}

	if len(st.Repair) > 0 {
		s.heading("Repair")
	}
	for i, step := range st.Repair {
		s.paragraph(indent+strconv.Itoa(i+1)+". ", cell{plain, step.Text})
		if step.Command != "" {
			s.line(indent+"   ", cell{green, step.Command})
		}
	}
	return s.flush(w)
}

// Steps writes the repair of a finding as a POSIX shell script. Several in a
// row make one script.
func Steps(w io.Writer, f *finding.Finding, steps []report.Step) error {
	var s screen
	comment := func(lead, text string) {
		for _, line := range fold(text, s.room(len(lead))) {
			s.line(lead, cell{plain, line})
			lead = "#" + strings.Repeat(" ", len(lead)-1)
		}
	}
	s.line("# ", cell{plain, f.ID}, cell{plain, ruleAndCause(f)}, cell{plain, f.String()})
	comment("# ", place(f))
	for i, step := range steps {
		s.line("", cell{plain, "#"})
		comment("# "+strconv.Itoa(i+1)+". ", step.Text)
		if step.Command != "" {
			s.line("", cell{plain, step.Command})
		}
	}
	s.newline()
	return s.flush(w)
}

func (s *screen) heading(title string) {
	s.newline()
	s.paragraph("", cell{bold, title})
}

// part writes a heading and the first lines beneath it, or nothing if there are none.
func (s *screen) part(title string, lines []cell, most int, rest string) {
	if len(lines) == 0 {
		return
	}
	if len(lines) == most+1 {
		most++ // the pointer would take the line that it saves
	}
	s.heading(title)
	for _, line := range lines[:min(len(lines), most)] {
		s.clipped("  ", line)
	}
	s.more(len(lines)-most, rest)
}

func (s *screen) more(lines int, rest string) {
	if lines > 0 {
		s.line("  ", cell{faint, ellipsis + " " + count(lines, "more line") + ": " + rest})
	}
}

func diffCells(edits []report.Edit) []cell {
	var cells []cell
	for _, line := range diffLines(edits) {
		cells = append(cells, cell{opInks[line.Op], line.Text})
	}
	return cells
}

// placeFirst moves the edits at or around path to the front, where a cut spares them.
func placeFirst(edits []report.Edit, path string) []report.Edit {
	var near, far []report.Edit
	for _, e := range edits {
		if strings.HasPrefix(e.Path, path) || strings.HasPrefix(path, e.Path) {
			near = append(near, e)
		} else {
			far = append(far, e)
		}
	}
	return append(near, far...)
}

// requestCells returns the request's lines. A long one starts at the
// first mention of the finding's field, and not among its annotations.
func requestCells(st *report.Story) []cell {
	lines := textLines(st.Request)
	field, _, _ := strings.Cut(lastStep(st.Finding.Path), "[")
	mention := slices.IndexFunc(lines, func(line string) bool {
		key, _, _ := strings.Cut(strings.TrimLeft(line, " -"), ":")
		return key == field || strings.HasPrefix(key, "$") && strings.HasSuffix(key, "/"+field)
	})
	var cells []cell
	if skipped := mention; skipped > 1 && len(lines) > requestLines {
		cells, lines = []cell{{faint, ellipsis + " " + count(skipped, "line") + " above"}}, lines[skipped:]
	}
	for _, line := range lines {
		cells = append(cells, cell{plain, line})
	}
	return cells
}

func textLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func lostTitle(f *finding.Finding) string {
	switch {
	case strings.HasSuffix(f.Rule, "-key"), f.Rule == "null-injected", f.Status == finding.Refused:
		return "What is at fault"
	default:
		return "What was lost"
	}
}

func diffTitle(c *report.Change) string {
	return "Before and after" + around(" (", join("; ",
		onlyIf(c.Gap, "across a gap, so perhaps several writes"),
		onlyIf(c.Replayed, "rebuilt from the request")), ")")
}

// A role is one party to a story.
type role struct {
	Name  string
	Deed  string // who did what, and when
	Proof string // how that is known
}

func roleLead(name string) string { return fmt.Sprintf("  %-10s  ", finding.Printable(name)) }

// cast returns who introduced the fault, who set it off, and what came after.
func cast(st *report.Story) []role {
	f := &st.Finding
	var roles []role
	add := func(r role) {
		if r.Deed != "" {
			roles = append(roles, r)
		}
	}
	trigger := "written"
	if st.Fault != nil {
		trigger = "set off"
		add(writeRole("introduced", st.Fault))
	} else if f.IntroducedBy != "" {
		trigger = "set off"
		add(role{Name: "introduced", Deed: "by " + f.IntroducedBy})
	}
	// The finding says whom the evidence blames. Without that, a trigger is only where the fault shows.
	switch blamed := f.Write != (finding.Write{}); {
	case blamed:
		write := *cmp.Or(st.Trigger, new(report.Change))
		write.Write = f.Write
		add(writeRole(trigger, &write))
	case st.Trigger != nil:
		add(role{"seen", join("; ", when(st.Trigger.Time, st.Trigger.Revision), "the evidence does not show which write did it"),
			citeAll(st.Trigger.Sources)})
	}
	add(role{Name: "dropped", Deed: around("via ", f.Via, "")})
	add(role{Name: "healed", Deed: when(f.HealedTime, f.HealedRevision)})
	add(role{Name: "marked", Deed: triage(f)})
	return roles
}

func writeRole(name string, c *report.Change) role {
	tool, _, _ := strings.Cut(c.UserAgent, " ")
	return role{
		Name: name,
		Deed: join(" ", "by", cmp.Or(c.User, "an unknown user"), when(c.Time, c.Revision),
			around("(", join(", ", c.Verb, cmp.Or(tool, c.Manager), marks(c)), ")")),
		Proof: join("; ", around("audit ID ", c.AuditID, ""), citeAll(c.Sources),
			onlyIf(c.Attribution == finding.Joined, "matched to the revision, as its body was not logged")),
	}
}
