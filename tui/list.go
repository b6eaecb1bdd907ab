package tui

import (
	"slices"

	"github.com/lacuna-k8s/lacuna/scanner/triage"
)

// A row of the list is a finding's position in the report or, complemented, a group's number.
type row int32

func (r row) isGroup() bool { return r < 0 }

// A tally counts some findings.
type tally struct {
	severities        [3]int
	all, open, marked int
}

func (t *tally) add(d digest, m *mark) {
	t.severities[d.severity]++
	t.all++
	if d.open {
		t.open++
	}
	if m.verdict != triage.Unmarked {
		t.marked++
	}
}

// A list is the findings as the user has arranged them.
type list struct {
	*catalog
	marks          []mark // replaced whole, never changed, so commands may read it
	picked         []bool
	filter         filter
	sort, grouping int
	folded         []bool // for each group

	// What follows from the above, as of the last call of arrange.
	shown  []int32 // the findings that pass the filter, in order, folded or not
	rows   []row
	total  tally
	groups []tally

	cursor, top int
}

func newList(c *catalog, marks []mark) *list {
	l := &list{catalog: c, marks: marks, picked: make([]bool, len(marks))}
	l.groupBy(0)
	return l
}

// arrange filters, sorts and groups. Groups come in the order of their first
// findings. The cursor stays on its row if that is still there.
func (l *list) arrange() {
	was, hadRow := l.current()
	hidden := l.filter.apply(l.catalog, l.marks)
	groupOf := l.partitions[l.grouping].of

	l.total = tally{}
	clear(l.groups)
	for i, hide := range hidden {
		if !hide {
			l.total.add(l.digests[i], &l.marks[i])
			l.groups[groupOf[i]].add(l.digests[i], &l.marks[i])
		}
	}

	// A counting sort, which keeps the order within each group.
	l.shown = slices.Grow(l.shown[:0], l.total.all)[:l.total.all]
	next := slices.Repeat([]int32{-1}, len(l.groups))
	placed := 0
	for _, i := range l.orders[l.sort] {
		if hidden[i] {
			continue
		}
		group := groupOf[i]
		if next[group] < 0 {
			next[group] = int32(placed)
			placed += l.groups[group].all
		}
		l.shown[next[group]] = i
		next[group]++
	}

	l.rows = l.rows[:0]
	last := int32(-1)
	for _, i := range l.shown {
		group := groupOf[i]
		if group != last && l.grouping != 0 {
			l.rows, last = append(l.rows, ^row(group)), group
		}
		if !l.folded[group] {
			l.rows = append(l.rows, row(i))
		}
	}
	if at := slices.Index(l.rows, was); hadRow && at >= 0 {
		l.cursor = at
	}
	l.move(0)
}

func (l *list) current() (row, bool) {
	if l.cursor >= len(l.rows) {
		return 0, false
	}
	return l.rows[l.cursor], true
}

func (l *list) move(rows int) { l.cursor = clamp(l.cursor+rows, 0, len(l.rows)-1) }

// seek moves to the next finding in a direction that is wanted, and reports whether there is one.
func (l *list) seek(direction int, wanted func(row) bool) bool {
	for at := l.cursor + direction; at >= 0 && at < len(l.rows); at += direction {
		if r := l.rows[at]; !r.isGroup() && wanted(r) {
			l.cursor = at
			return true
		}
	}
	return false
}

// scrollTo keeps the cursor among height rows.
func (l *list) scrollTo(height int) {
	l.top = clamp(clamp(l.top, l.cursor-height+1, l.cursor), 0, len(l.rows)-height)
}

func (l *list) setQuery(query string) {
	if query == l.filter.query {
		return
	}
	l.filter.query = query
	l.arrange()
	if query != "" {
		l.cursor = 0
	}
}

func (l *list) setMarks(marks []mark) {
	l.marks, l.filter.known = marks, nil
	l.arrange()
}

func (l *list) sortBy(sort int) {
	l.sort = sort
	l.arrange()
	l.cursor = 0
}

func (l *list) groupBy(grouping int) {
	groups := len(l.partitions[grouping].names)
	l.grouping, l.folded, l.groups = grouping, make([]bool, groups), make([]tally, groups)
	l.arrange()
	l.cursor = 0
}

func (l *list) toggleFold(group row) {
	l.folded[^group] = !l.folded[^group]
	l.arrange()
}

// toggleFolds folds every group, or unfolds them if any is folded.
func (l *list) toggleFolds() {
	if l.grouping == 0 {
		return
	}
	l.folded = slices.Repeat([]bool{!slices.Contains(l.folded, true)}, len(l.folded))
	l.cursor = 0
	l.arrange()
}

// underCursor returns the finding under the cursor, or those of the group that is.
func (l *list) underCursor() []int32 {
	r, ok := l.current()
	switch {
	case !ok:
		return nil
	case !r.isGroup():
		return []int32{int32(r)}
	}
	groupOf := l.partitions[l.grouping].of
	first := slices.IndexFunc(l.shown, func(i int32) bool { return groupOf[i] == int32(^r) })
	return slices.Clone(l.shown[first : first+l.groups[^r].all])
}

// selection returns the picked findings. One that the filter hides is left out,
// so that nothing is marked unseen.
func (l *list) selection() []int32 {
	var selected []int32
	for _, i := range l.shown {
		if l.picked[i] {
			selected = append(selected, i)
		}
	}
	return selected
}

// togglePicks picks all of the findings, or drops them if all are picked.
func (l *list) togglePicks(findings []int32) {
	pick := slices.ContainsFunc(findings, func(i int32) bool { return !l.picked[i] })
	for _, i := range findings {
		l.picked[i] = pick
	}
}

// clamp returns the number from low to high that is nearest to n; low if there is none.
func clamp(n, low, high int) int { return max(min(n, high), low) }
