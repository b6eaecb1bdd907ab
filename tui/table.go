package tui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/triage"
)

// leastObjectWidth is what the object's column keeps before others are added.
const leastObjectWidth = 30

var verdictLabels = map[triage.Verdict]string{triage.Acknowledged: "ack", triage.FalseAlarm: "false", triage.Fixed: "fixed"}

// columns holds the widths of the list's columns. One of width 0 is left out.
type columns struct{ severity, status, rule, object, user, when, mark int }

// used returns the width of the columns, with the space before each.
func (c columns) used() int { return c.lay(nil, nil, nil, nil, nil, nil, nil).width() }

// columns shares out a width, the most useful columns first.
func (l *list) columns(width int) columns {
	c := columns{severity: 1, status: len(finding.Refused), mark: len("fixed")}
	spare := width - c.used() - leastObjectWidth - 1
	grant := func(column *int, wanted int) {
		cost := wanted - *column
		if *column == 0 {
			cost++ // the space before it
		}
		if wanted > *column && cost <= spare {
			*column, spare = wanted, spare-cost
		}
	}
	grant(&c.rule, l.ruleWidth+1)
	if sorts[l.sort].name == "newest first" {
		grant(&c.when, l.whenWidth)
	}
	if l.userWidth > 0 {
		grant(&c.user, clamp(l.userWidth, len("USER"), 11))
	}
	spare -= 8 // most objects need these more than what follows does
	grant(&c.when, l.whenWidth)
	grant(&c.severity, len("x warning "))
	if l.userWidth > 0 {
		grant(&c.user, min(l.userWidth+1, 24))
	}
	c.object = max(width-c.used()-1, 0)
	return c
}

func (c columns) lay(severity, status, rule, object, user, when, mark line) line {
	var l line
	widths := [...]int{c.severity, c.status, c.rule, c.object, c.user, c.when, c.mark}
	for i, cell := range [...]line{severity, status, rule, object, user, when, mark} {
		if widths[i] > 0 {
			l = append(append(l, gap(1)), cell.fit(widths[i])...)
		}
	}
	return l
}

// table draws the list's headings and the rows that are in view.
func (l *list) table(t *theme, width, height int) []string {
	c := l.columns(width - 2)
	heading := func(text string) line { return line{muted.of(text)} }
	var severity line
	if c.severity > 1 {
		severity = heading("SEVERITY")
	}
	headings := c.lay(severity, heading("STATUS"), heading("RULE"), heading("OBJECT"), heading("USER"), heading("WHEN"), heading("MARK"))
	lines := []string{t.paint(append(line{gap(1)}, headings...), width, false)}
	if len(l.rows) == 0 {
		lines = append(lines, t.paint(line{plain.of("  No finding matches. "), muted.of("Esc clears the filter.")}, width, false))
	}
	for at := l.top; at < min(l.top+height-1, len(l.rows)); at++ {
		var text line
		if r := l.rows[at]; r.isGroup() {
			text = l.groupRow(int(^r))
		} else {
			text = l.findingRow(int(r), c)
		}
		lines = append(lines, t.paint(text, width, at == l.cursor))
	}
	return lines
}

func (l *list) groupRow(group int) line {
	arrow := "▾ "
	if l.folded[group] {
		arrow = "▸ "
	}
	return append(line{muted.of(arrow), strong.of(l.partitions[l.grouping].names[group]), gap(2)}, l.groups[group].bySeverity()...)
}

func (l *list) findingRow(i int, c columns) line {
	f, m := &l.Findings[i], l.marks[i]
	pick := gap(1)
	if l.picked[i] {
		pick = good.of("✓")
	}
	shape := severityMarks[f.Severity]
	text, status := plain, muted
	if m.verdict != triage.Unmarked {
		text = muted
	} else if f.Status == finding.Open {
		status = shape.tone
	}
	severity := line{shape}
	if c.severity > 1 {
		severity = append(severity, shape.tone.of(" "+string(f.Severity)))
	}
	name := f.Name
	if f.Namespace != "" {
		name = f.Namespace + "/" + name
	}
	aside := f.Kind
	if l.hasLookalike(i) {
		aside = cmp.Or(strings.Join(f.Keys, " "), f.Path)
	}
	return slices.Insert(c.lay(
		severity,
		line{status.of(string(f.Status))},
		line{text.of(f.Rule)},
		line{text.of(name), muted.of(" " + aside)},
		line{text.of(shortUser(f.User))},
		line{muted.of(when(f.Write))},
		line{good.of(verdictLabels[m.verdict])},
	), 0, pick)
}

// hasLookalike reports whether a neighbour in the report has the same rule and
// object, so that only the place tells their rows apart.
func (l *list) hasLookalike(i int) bool {
	f := &l.Findings[i]
	return slices.ContainsFunc(l.Findings[max(i-1, 0):min(i+2, len(l.Findings))], func(other finding.Finding) bool {
		return other.Rule == f.Rule && other.Object == f.Object && other.ID != f.ID
	})
}

// bySeverity returns "● 2 errors  ▲ 1 warning".
func (t tally) bySeverity() line {
	var l line
	for i, severity := range finding.Severities {
		n := t.severities[i]
		text := count(n, string(severity))
		if severity == finding.Info {
			text = number(n) + " info"
		}
		if n > 0 {
			l = append(l, severityMarks[severity], plain.of(" "+text+"  "))
		}
	}
	return l
}

// shortUser drops the part that all service accounts share, and their namespace.
func shortUser(user string) string {
	if account, ok := strings.CutPrefix(user, "system:serviceaccount:"); ok {
		_, name, _ := strings.Cut(account, ":")
		return cmp.Or(name, account)
	}
	return user
}

// when returns the time of a write in UTC or, failing that, its revision.
func when(w finding.Write) string {
	switch {
	case !w.Time.IsZero():
		return w.Time.UTC().Format("Jan 02 15:04")
	case w.Revision != 0:
		return "rev " + strconv.FormatInt(w.Revision, 10)
	}
	return ""
}
