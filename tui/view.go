package tui

import (
	"fmt"
	"image"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

const (
	leastWidth, leastHeight = 40, 10
	// besideWidth is where the preview moves from below the list to beside it.
	besideWidth = 140
	// histogramFrom is the height that has room for the histogram.
	histogramFrom = 20
)

// A layout says where things are on the screen. Each has a rule above it.
type layout struct {
	histogram bool
	table     image.Rectangle // the list, or the versions of a timeline
	pager     image.Rectangle
}

// tabBarRow is the row of the finding screen's tabs.
const tabBarRow = 2

func (m *model) layout() layout {
	width, bottom := max(m.width, leastWidth), max(m.height, leastHeight)-1
	var l layout
	top := 2
	switch m.screen() {
	case listScreen:
		if l.histogram = len(m.list.Coverage.Activity) > 0 && m.height >= histogramFrom; l.histogram {
			top += histogramHeight
		}
		if width >= besideWidth {
			split := width * 11 / 20
			l.table, l.pager = image.Rect(0, top, split, bottom), image.Rect(split+1, top, width, bottom)
			return l
		}
		l.table = image.Rect(0, top, width, top+min((bottom-top)/2, max(len(m.list.rows)+1, 4)))
		top = l.table.Max.Y + 1
	case findingScreen:
		top = tabBarRow + 2
		if versions := m.versions(); len(versions) > 0 {
			l.table = image.Rect(0, top, width, top+min(len(versions), (bottom-top)/3))
			top = l.table.Max.Y + 1
		}
	}
	l.pager = image.Rect(0, top, width, bottom)
	return l
}

// versions returns the timeline, if it is in view.
func (m *model) versions() []report.Change {
	if m.screen() != findingScreen || m.tab != timelineTab || m.story.story == nil {
		return nil
	}
	return m.story.story.Timeline
}

// firstVersion returns the first version in view among height rows.
func (m *model) firstVersion(height int) int {
	return clamp(m.step-height/2, 0, len(m.versions())-height)
}

func (m *model) View() tea.View {
	var lines []string
	switch {
	case m.width < leastWidth || m.height < leastHeight:
		lines = m.paint(line{plain.of(fmt.Sprintf("lacuna needs %dx%d", leastWidth, leastHeight))})
	case m.list == nil:
		lines = m.progressView()
	default:
		lines = slices.Concat(m.paint(m.header()), m.body(), m.paint(m.footer()))
	}
	v := tea.NewView(strings.Join(lines, "\n"))
	v.AltScreen, v.MouseMode = true, tea.MouseModeCellMotion
	return v
}

func (m *model) paint(lines ...line) []string {
	painted := make([]string, len(lines))
	for i, l := range lines {
		painted[i] = m.theme.paint(l, m.width, false)
	}
	return painted
}

func (m *model) progressView() []string {
	p := m.progress.Load()
	width := min(m.width-8, 60)
	done := clamp(int(p.Fraction*float64(width)), 0, width)
	margin := gap((m.width - width) / 2)
	lines := make([]line, m.height)
	lines[0] = line{badge.of(" lacuna ")}
	lines[m.height/2-1] = append(line{margin}, spread(
		line{plain.of("Scanning the evidence: "), muted.of(p.Step)}, line{plain.of(fmt.Sprintf(" %.0f%%", 100*p.Fraction))}, width)...)
	lines[m.height/2] = line{margin, accent.of(strings.Repeat("━", done)), border.of(strings.Repeat("─", width-done))}
	lines[m.height-1] = line{accent.of(" q"), muted.of(" quit")}
	return m.paint(lines...)
}

var revealLabels = [...]span{
	report.NoValues:       {"values masked", muted},
	report.OrdinaryValues: {"values shown", caution},
	report.AllValues:      {"SECRETS SHOWN", bad},
}

func (m *model) header() line {
	left := line{badge.of(" lacuna "), gap(1)}
	if m.list.Cluster != "" {
		left = append(left, strong.of(m.list.Cluster), gap(2))
	}
	total := m.list.total
	left = append(left, total.bySeverity()...)
	right := line{gap(1), revealLabels[m.reveal], gap(1)}
	if m.list.Coverage.Incomplete() {
		right = append(line{caution.of(" incomplete (i) ")}, right...)
	}
	if more := muted.of(number(total.open) + " open, " + number(total.marked) + " marked"); total.all > 0 &&
		left.width()+len(more.text)+right.width() <= m.width {
		left = append(left, more)
	}
	return spread(left, right, m.width)
}

func (m *model) footer() line {
	switch {
	case m.prompt != nil:
		return m.prompt.line(m.width)
	case m.notice != nil:
		return append(line{gap(1)}, m.notice...)
	}
	return hintLine(m.hints(), m.width)
}

// rule draws a line across a width, with a title in it.
func rule(title line, width int) line {
	l := line{border.of("─")}
	if len(title) > 0 {
		l = slices.Concat(l, line{gap(1)}, title, line{gap(1)})
	}
	return append(l, border.of(strings.Repeat("─", max(width-l.width(), 0)))).fit(width)
}

// pane draws lines in an area, under a rule.
func (m *model) pane(title line, lines []string, area image.Rectangle) []string {
	blank := strings.Repeat(" ", area.Dx())
	return slices.Concat(
		[]string{m.theme.paint(rule(title, area.Dx()), area.Dx(), false)},
		lines, slices.Repeat([]string{blank}, max(area.Dy()-len(lines), 0)))
}

func (m *model) body() []string {
	l := m.layout()
	text := func(title ...span) []string {
		return m.pane(title, m.pager.view(m.theme, l.pager.Dx(), l.pager.Dy()), l.pager)
	}
	switch m.screen() {
	case helpScreen:
		return text(strong.of("Keys"))
	case coverageScreen:
		return text(strong.of("Coverage"))
	case findingScreen:
		return slices.Concat(m.paint(m.findingTitle(), tabLabels(m.tab, m.width)), m.timeline(l.table), text())
	}

	var lines []string
	if l.histogram {
		lines = m.paint(m.list.histogram(m.width)...)
	}
	table, preview := m.pane(m.listTitle(), m.list.table(m.theme, l.table.Dx(), l.table.Dy()), l.table), text()
	if l.pager.Min.X == 0 {
		return slices.Concat(lines, table, preview)
	}
	divider := "┬"
	for i := range table {
		lines, divider = append(lines, table[i]+m.theme.paint(line{border.of(divider)}, 1, false)+preview[i]), "│"
	}
	return lines
}

func (m *model) listTitle() line {
	l := m.list
	title := line{strong.of(count(len(l.Findings), "finding"))}
	if l.filter.query != "" {
		title = line{strong.of(number(l.total.all) + " of " + title.String()), accent.of(" /" + l.filter.query)}
	}
	if n := len(l.selection()); n > 0 {
		title = append(title, muted.of(" · "), good.of(number(n)+" selected"))
	}
	title = append(title, muted.of(" · "+sorts[l.sort].name))
	if l.grouping != 0 {
		title = append(title, muted.of(" · grouped by "+groupings[l.grouping].name))
	}
	return title
}

func (m *model) findingTitle() line {
	f := &m.list.Findings[m.opened]
	right := line{good.of(" " + string(m.list.marks[m.opened].verdict))}
	if at := slices.Index(m.list.shown, int32(m.opened)); at >= 0 {
		right = append(right, muted.of(" "+number(at+1)+" of "+number(len(m.list.shown))+" "))
	}
	return spread(line{gap(1), severityMarks[f.Severity], gap(1), strong.of(f.String()), plain.of("  " + f.Rule), muted.of("  " + f.ID)}, right, m.width)
}

func (m *model) timeline(area image.Rectangle) []string {
	versions := m.versions()
	if len(versions) == 0 {
		return nil
	}
	var lines []string
	for i := m.firstVersion(area.Dy()); len(lines) < area.Dy(); i++ {
		lines = append(lines, m.theme.paint(versionRow(&versions[i], m.list.Findings[m.opened].ID), m.width, i == m.step))
	}
	return m.pane(line{muted.of("change " + number(m.step+1) + " of " + number(len(versions)))}, lines, area)
}
