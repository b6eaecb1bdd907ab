package tui

import (
	"image"
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/triage"
)

// wheelRows is how far text moves for one notch of the mouse's wheel.
const wheelRows = 3

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	m.notice = nil
	switch {
	case key == "ctrl+c":
		return m.quit()
	case key == "ctrl+z":
		return tea.Suspend
	case m.prompt != nil:
		return m.answer(msg)
	case key == "q" && len(m.screens) == 1:
		return m.quit()
	case m.list == nil:
		return nil
	}

	switch key {
	case "q":
		m.back()
	case "?":
		m.toggle(helpScreen)
	case "i":
		m.toggle(coverageScreen)
	case "v":
		m.cycleReveal()
	}
	switch m.screen() {
	case listScreen:
		m.pressOnList(key)
	case findingScreen:
		m.pressOnFinding(key)
	default:
		m.pressOnPage(key)
		return nil
	}
	return m.act(key)
}

// act handles the keys that do something with findings.
func (m *model) act(key string) tea.Cmd {
	switch key {
	case "a":
		return m.mark(triage.Acknowledged)
	case "f":
		return m.mark(triage.FalseAlarm)
	case "x":
		return m.mark(triage.Fixed)
	case "U":
		return m.mark(triage.Unmarked)
	case "u":
		return m.undo()
	case "m":
		m.askForNote()
	case "e":
		m.askForExport()
	case "C":
		return m.copyRepair()
	case "c":
		if m.screen() == findingScreen && m.tab == repairTab {
			return m.copyRepair()
		}
		return m.copyIDs()
	}
	return nil
}

// distance returns how many rows a key moves among height, or 0.
func distance(key string, height int) int {
	const farthest = math.MaxInt32
	switch key {
	case "j", "down":
		return 1
	case "k", "up":
		return -1
	case "ctrl+d":
		return max(height/2, 1)
	case "ctrl+u":
		return -max(height/2, 1)
	case "ctrl+f", "pgdown":
		return height
	case "ctrl+b", "pgup":
		return -height
	case "G", "end":
		return farthest
	case "g", "home":
		return -farthest
	}
	return 0
}

// directions holds the keys that come in pairs, forward and back.
var directions = map[string]int{
	"n": 1, "N": -1, "J": 1, "K": -1,
	"tab": 1, "shift+tab": -1, "l": 1, "h": -1, "right": 1, "left": -1,
}

// tabKeys holds the keys that go straight to a tab.
var tabKeys = map[string]tab{
	"1": storyTab, "2": diffTab, "3": requestTab, "4": objectTab, "5": timelineTab, "6": affectedTab, "7": repairTab,
	"d": storyTab, "y": objectTab, "r": repairTab,
}

func (m *model) pressOnList(key string) {
	l, areas := m.list, m.layout()
	l.move(distance(key, areas.table.Dy()-1))
	if t, ok := tabKeys[key]; ok {
		m.open(t)
	}
	switch key {
	case "enter":
		m.enter()
	case "esc":
		if slices.Contains(l.picked, true) {
			clear(l.picked)
		} else {
			l.setQuery("")
		}
	case "/":
		m.askForFilter()
	case "n", "N":
		if !l.seek(directions[key], func(r row) bool { return l.marks[r].verdict == triage.Unmarked }) {
			m.tell(muted, "No more unmarked findings that way.")
		}
	case "J", "K":
		m.pager.scroll(directions[key]*wheelRows, areas.pager.Dy())
	case "s":
		l.sortBy((l.sort + 1) % len(sorts))
	case "b":
		l.groupBy((l.grouping + 1) % len(groupings))
	case "z":
		l.toggleFolds()
	case "space":
		l.togglePicks(l.underCursor())
		l.move(1)
	case "A", "ctrl+a":
		l.togglePicks(l.shown)
	}
}

func (m *model) pressOnFinding(key string) {
	if t, ok := tabKeys[key]; ok {
		m.tab = t
	}
	switch key {
	case "tab", "shift+tab", "l", "h", "right", "left":
		m.tab = tab((int(m.tab) + directions[key] + len(tabNames)) % len(tabNames))
	case "s":
		m.sideBySide = !m.sideBySide
	case "J", "K":
		// A mark can take the opened finding out of the filter, and leave the cursor on the next.
		r, ok := m.list.current()
		if onNext := ok && r != m.opened && !r.isGroup() && key == "J"; !onNext && !m.list.seek(directions[key], func(row) bool { return true }) {
			m.tell(muted, "No more findings that way.")
			return
		}
		m.opened, _ = m.list.current()
	case "j", "k", "down", "up", "g", "G":
		if len(m.versions()) > 0 {
			m.stepBy(distance(key, 0))
			return
		}
	}
	m.pressOnPage(key)
}

func (m *model) pressOnPage(key string) {
	height := m.layout().pager.Dy()
	if rows := distance(key, height); rows != 0 {
		m.pager.scroll(rows, height)
	}
	switch key {
	case "space":
		m.pager.scroll(height, height)
	case "/":
		m.askForSearch()
	case "n", "N":
		m.findNext(directions[key])
	case "esc":
		if m.pager.pattern == nil {
			m.back()
		}
		m.pager.setQuery("")
	}
}

func (m *model) findNext(direction int) {
	if m.pager.pattern != nil && !m.pager.next(direction, m.layout().pager.Dy()) {
		m.tell(caution, "Not found on this page.")
	}
}

func (m *model) stepBy(versions int) { m.step = clamp(m.step+versions, 0, len(m.versions())-1) }

// enter opens the finding under the cursor, or folds the group.
func (m *model) enter() {
	if r, _ := m.list.current(); r.isGroup() {
		m.list.toggleFold(r)
	} else {
		m.open(storyTab)
	}
}

func (m *model) open(t tab) {
	if r, ok := m.list.current(); ok && !r.isGroup() {
		m.opened, m.tab, m.screens = r, t, append(m.screens, findingScreen)
	}
}

func (m *model) back() {
	m.pager.setQuery("")
	m.screens = m.screens[:max(len(m.screens)-1, 1)]
}

// toggle shows a screen, or leaves it if it is in view.
func (m *model) toggle(s screen) {
	switch at := slices.Index(m.screens, s); {
	case m.screen() == s:
		m.back()
	case at >= 0:
		m.screens = m.screens[:at+1]
	default:
		m.screens = append(m.screens, s)
	}
}

func (m *model) cycleReveal() {
	m.reveal = (m.reveal + 1) % (report.AllValues + 1)
	m.tell(plain, [...]string{
		report.NoValues:       "Values are masked.",
		report.OrdinaryValues: "Values are shown, but not those of Secrets. v again shows those too.",
		report.AllValues:      "All values are shown, those of Secrets too. v masks them.",
	}[m.reveal])
}

// turnWheel scrolls what is under the pointer.
func (m *model) turnWheel(mouse tea.Mouse) {
	direction := map[tea.MouseButton]int{tea.MouseWheelDown: 1, tea.MouseWheelUp: -1}[mouse.Button]
	if m.list == nil {
		return
	}
	switch areas := m.layout(); {
	case !image.Pt(mouse.X, mouse.Y).In(areas.table):
		m.pager.scroll(direction*wheelRows, areas.pager.Dy())
	case m.screen() == listScreen:
		m.list.move(direction)
	default:
		m.stepBy(direction)
	}
}

// click goes to a row or a tab. A click on the row under the cursor opens it.
func (m *model) click(mouse tea.Mouse) {
	if m.list == nil || m.prompt != nil || mouse.Button != tea.MouseLeft {
		return
	}
	table := m.layout().table
	inTable, y := image.Pt(mouse.X, mouse.Y).In(table), mouse.Y-table.Min.Y
	switch at := m.list.top + y - 1; {
	case m.screen() == findingScreen && mouse.Y == tabBarRow:
		labels := tabLabels(m.tab, m.width)
		for i := range labels {
			if mouse.X < labels[:i+1].width() {
				m.tab = tab(i)
				break
			}
		}
	case !inTable:
	case m.screen() == findingScreen:
		m.step = m.firstVersion(table.Dy()) + y
	case y == 0 || at >= len(m.list.rows):
	case at == m.list.cursor:
		m.enter()
	default:
		m.list.cursor = at
	}
}
