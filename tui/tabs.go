package tui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// A tab is one side of a finding.
type tab int

const (
	storyTab tab = iota
	diffTab
	requestTab
	objectTab
	timelineTab
	affectedTab
	repairTab
)

var tabNames = [...]string{"Story", "Diff", "Request", "YAML", "Timeline", "Affected", "Repair"}

// tabLabels returns what the tab bar shows, in full if the width allows.
func tabLabels(open tab, width int) line {
	labels := func(short bool) line {
		var l line
		for i, name := range tabNames {
			switch {
			case tab(i) == open:
				l = append(l, badge.of(fmt.Sprintf(" %d %s ", i+1, name)))
			case short:
				l = append(l, muted.of(fmt.Sprintf(" %d ", i+1)))
			default:
				l = append(l, muted.of(fmt.Sprintf(" %d %s ", i+1, name)))
			}
		}
		return l
	}
	return labels(labels(false).width() > width)
}

// tabLines returns the text of a tab, and the line that it is about.
func (s sheet) tabLines(st *report.Story) (lines []line, focus int) {
	switch s.tab {
	case diffTab:
		return triggerLines(st, s.sideBySide, s.width), 0
	case requestTab:
		if st.Request == "" {
			return remark("The request is not in the evidence. Only an audit log at the level Request or RequestResponse records it."), 0
		}
		return yamlLines(st.Request), 0
	case objectTab:
		if st.Object == "" {
			return remark("The evidence holds no stored version of this object."), 0
		}
		return yamlLines(st.Object), st.PathLine
	case timelineTab:
		if len(st.Timeline) == 0 {
			return remark("The evidence holds no change of this object."), 0
		}
		return changeLines(&st.Timeline[s.step], st.Finding.Path, s.sideBySide, s.width), 0
	case affectedTab:
		return affectedLines(&st.Finding), 0
	case repairTab:
		return repairLines(st.Repair), 0
	default:
		return exported(s.width, func(w io.Writer, style export.Style) error { return export.Story(w, st, style) }), 0
	}
}

func remark(text string) []line { return []line{{muted.of(text)}} }

// yamlLines colours the keys of YAML, and the directives of a strategic merge patch.
func yamlLines(yaml string) []line {
	var lines []line
	for text := range strings.Lines(yaml) {
		text = strings.TrimSuffix(text, "\n")
		body := strings.TrimLeft(text, " -")
		key, _, isField := strings.Cut(body+" ", ": ")
		if !isField || strings.ContainsAny(key, " {") {
			lines = append(lines, line{plain.of(text)})
			continue
		}
		ink := accent
		if strings.HasPrefix(key, "$") {
			ink = caution
		}
		lines = append(lines, line{muted.of(text[:len(text)-len(body)]), ink.of(key), plain.of(body[len(key):])})
	}
	return lines
}

func repairLines(steps []report.Step) []line {
	if len(steps) == 0 {
		return remark("There is nothing to repair.")
	}
	var lines []line
	for i, step := range steps {
		lines = append(lines, line{strong.of(fmt.Sprintf("%d. ", i+1)), plain.of(step.Text)}, nil)
		if step.Command != "" {
			lines = append(lines, line{gap(3), good.of(step.Command)}, nil)
		}
	}
	return append(lines, remark("c copies these steps as a shell script, with the values that they restore.")...)
}

// affectedLines draws what was made from the damaged template, under its owners.
func affectedLines(f *finding.Finding) []line {
	if len(f.Affected) == 0 {
		return remark("The evidence shows no ReplicaSet, Job or Pod that was made from the damaged part of this object.")
	}
	listed, children := map[string]bool{}, map[string][]int{}
	for _, a := range f.Affected {
		listed[a.Kind+"/"+a.Name] = true
	}
	for i, a := range f.Affected {
		owner := a.Owner
		if !listed[owner] {
			owner = ""
		}
		children[owner] = append(children[owner], i)
	}
	lines := []line{{strong.of(f.String())}}
	var draw func(owner, trunk string)
	draw = func(owner, trunk string) {
		below := children[owner]
		delete(children, owner) // a name can be used twice, and owners can form a ring
		for n, i := range below {
			a := f.Affected[i]
			branch, onward := "├─ ", "│  "
			if n == len(below)-1 {
				branch, onward = "└─ ", "   "
			}
			state := muted.of(string(a.Stage))
			if a.Deleted {
				state = muted.of(string(a.Stage) + ", since deleted")
			} else if a.Stage == finding.Running {
				state.tone = bad
			}
			lines = append(lines, line{muted.of(trunk + branch + a.Kind + " "), plain.of(a.Name), gap(2), state})
			draw(a.Kind+"/"+a.Name, trunk+onward)
		}
	}
	draw("", "")
	for _, a := range f.Affected {
		draw(a.Owner, "") // only a ring is left
	}
	return lines
}

// triggerStep returns where in the timeline a finding's own write is; failing that, the end.
func triggerStep(st *report.Story) int {
	if t := st.Trigger; t != nil {
		if i := slices.IndexFunc(st.Timeline, func(c report.Change) bool {
			return c.Revision == t.Revision && c.AuditID == t.AuditID
		}); i >= 0 {
			return i
		}
	}
	return max(len(st.Timeline)-1, 0)
}

// versionRow is one line of the timeline.
func versionRow(c *report.Change, id string) line {
	flag := gap(2)
	if slices.Contains(c.Findings, id) {
		flag = bad.of("● ")
	}
	var at, revision string
	if !c.Time.IsZero() {
		at = c.Time.UTC().Format("Jan 02 15:04:05  ")
	}
	if c.Revision != 0 {
		revision = fmt.Sprint("rev ", c.Revision)
	}
	author := plain.of(shortUser(c.User))
	if c.User == "" {
		author = muted.of("(" + cmp.Or(c.Manager, "author unknown") + ")")
	}
	l := line{gap(1), flag, muted.of(fmt.Sprintf("%s%-11s ", at, revision)), plain.of(fmt.Sprintf("%-7s", cmp.Or(c.Verb, "change")))}
	l = append(append(l, line{author}.fit(24)...), gap(1))
	for _, op := range []report.Op{report.Removed, report.Added, report.Changed} {
		n := 0
		for _, e := range c.Edits {
			if e.Op == op {
				n++
			}
		}
		if sign := opSigns[op]; n > 0 {
			l = append(l, sign.tone.of(sign.text+number(n)+" "))
		}
	}
	if c.Outcome != "stored" {
		l = append(l, caution.of(c.Outcome+" "))
	}
	if c.Gap {
		l = append(l, caution.of("after a gap"))
	}
	return l
}
