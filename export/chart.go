package export

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// The geometry of the chart, in the units of the page's SVG.
const (
	plotLeft   = 90
	plotWidth  = 880
	laneHeight = 28
	barsHeight = 64
	markSlots  = 40 // findings nearer than a slot share a mark
	tickCount  = 5
)

// A chart is the timeline of a report: a lane of marks for each severity, above
// the histogram of all writes. Its axis is time or, with no audit log, revision.
type chart struct {
	Caption  string
	Lanes    []label
	Marks    []*mark
	Bars     []bar
	Ticks    []label
	Baseline float64
	Height   float64
}

type label struct {
	X, Y float64
	Text string
}

type mark struct {
	X, Y  float64
	Count int
	First entry
}

type bar struct {
	X, Y, Width, Height float64
	Title               string
}

// An axis maps microseconds or revisions onto the plot.
type axis struct{ least, most int64 }

func (a axis) x(at int64) float64 {
	if a.most == a.least {
		return plotLeft + plotWidth/2
	}
	return math.Round(10*(plotLeft+plotWidth*float64(at-a.least)/float64(a.most-a.least))) / 10
}

// newChart returns nil if there is nothing to place.
func newChart(entries []entry, activity []report.Span) *chart {
	timed := len(activity) > 0 || slices.ContainsFunc(entries, func(e entry) bool { return !e.Time.IsZero() })
	position, unit := revisionOf, "revision"
	if timed {
		position, unit = timeOf, "time"
	}
	var known []int64
	for _, e := range entries {
		if at := position(e.Finding); at != 0 {
			known = append(known, at)
		}
	}
	unplaced := len(entries) - len(known)
	for _, span := range activity {
		known = append(known, span.From.UnixMicro(), span.To.UnixMicro())
	}
	if len(known) == 0 {
		return nil
	}
	a := axis{slices.Min(known), slices.Max(known)}

	c := &chart{Caption: join(" ",
		onlyIf(timed, "Findings by the time of their write, in UTC."),
		onlyIf(!timed, "Findings by etcd revision: a snapshot records no time."),
		onlyIf(unplaced > 0, "Not shown: "+count(unplaced, "finding")+" with no known "+unit+"."))}
	for _, severity := range finding.Severities {
		c.addLane(severity, entries, position, a)
	}
	c.addBars(activity, a)
	c.addTicks(a, timed)
	return c
}

func timeOf(f *finding.Finding) int64 {
	if f.Time.IsZero() {
		return 0
	}
	return f.Time.UnixMicro()
}

// revisionOf returns the revision of a finding's write, or else the first where it shows.
func revisionOf(f *finding.Finding) int64 {
	revision := f.Revision
	for _, source := range f.Sources {
		revision = cmp.Or(revision, source.Revision)
	}
	return revision
}

func (c *chart) addLane(severity finding.Severity, entries []entry, position func(*finding.Finding) int64, a axis) {
	const slotWidth = plotWidth / markSlots
	y := c.Baseline + laneHeight/2
	var slots [markSlots + 1]*mark
	for _, e := range entries {
		at := position(e.Finding)
		if e.Severity != severity || at == 0 {
			continue
		}
		slot := int(math.Round((a.x(at) - plotLeft) / slotWidth))
		if slots[slot] == nil {
			slots[slot] = &mark{X: float64(plotLeft + slot*slotWidth), Y: y, First: e}
			c.Marks = append(c.Marks, slots[slot])
		}
		slots[slot].Count++
	}
	if slots != [markSlots + 1]*mark{} {
		c.Lanes = append(c.Lanes, label{Y: y, Text: string(severity)})
		c.Baseline += laneHeight
	}
}

func (c *chart) addBars(activity []report.Span, a axis) {
	var peak int64
	for _, span := range activity {
		peak = max(peak, span.Writes)
	}
	if peak == 0 {
		return
	}
	c.Baseline += barsHeight + laneHeight/4
	c.Caption += " The bars count all logged writes; the tallest is " + number(peak) + "."
	for _, span := range activity {
		if span.Writes > 0 {
			x, height := a.x(span.From.UnixMicro()), math.Ceil(barsHeight*float64(span.Writes)/float64(peak))
			c.Bars = append(c.Bars, bar{
				X: x, Y: c.Baseline - height, Width: max(math.Floor(a.x(span.To.UnixMicro())-x)-1, 1), Height: height,
				Title: count(span.Writes, "write") + " from " + stamp(span.From),
			})
		}
	}
}

func (c *chart) addTicks(a axis, timed bool) {
	c.Height = c.Baseline + laneHeight
	for i := range int64(tickCount) {
		at := a.least + (a.most-a.least)/(tickCount-1)*i
		text := strconv.FormatInt(at, 10)
		if timed {
			text = time.UnixMicro(at).UTC().Format("Jan 2 15:04:05")
		}
		if i == 0 || text != c.Ticks[len(c.Ticks)-1].Text {
			c.Ticks = append(c.Ticks, label{a.x(at), c.Baseline + laneHeight/2, text})
		}
	}
}
