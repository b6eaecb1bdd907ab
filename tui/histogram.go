package tui

import (
	"math"
	"slices"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

const histogramHeight = 2

var bars = []string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇"}

// moment places a time within the log's span, from 0 to 1, or returns -1.
func moment(activity []report.Span, t time.Time) float32 {
	if len(activity) == 0 || t.IsZero() {
		return -1
	}
	from, to := activity[0].From, activity[len(activity)-1].To
	if t.Before(from) || t.After(to) {
		return -1
	}
	return float32(float64(t.Sub(from)) / float64(max(to.Sub(from), 1)))
}

// histogram draws the log's writes above the findings that pass the filter, on
// one time axis. Each bar of findings has the colour of its worst, and the
// moment of the one under the cursor has an arrow.
func (l *list) histogram(width int) []line {
	activity := l.Coverage.Activity
	const layout = "Jan 02 15:04:05"
	from := line{muted.of(" from " + activity[0].From.UTC().Format(layout) + " UTC ")}
	to := line{muted.of("   to " + activity[len(activity)-1].To.UTC().Format(layout) + " UTC ")}
	writes, findings := line{muted.of(" writes   ")}, line{muted.of(" findings ")}
	n := max(width-writes.width()-from.width(), 1)
	column := func(moment float32) int { return min(int(moment*float32(n)), n-1) }

	counts, worst := make([]float64, n), slices.Repeat([]uint8{uint8(len(finding.Severities) - 1)}, n)
	for _, i := range l.shown {
		if d := l.digests[i]; d.moment >= 0 {
			at := column(d.moment)
			counts[at]++
			worst[at] = min(worst[at], d.severity)
		}
	}
	for at, bar := range barsOf(counts) {
		findings = append(findings, severityMarks[finding.Severities[worst[at]]].tone.of(bar))
	}

	lit := -1
	if r, ok := l.current(); ok && !r.isGroup() && l.digests[r].moment >= 0 {
		lit = column(l.digests[r].moment)
	}
	for at, bar := range barsOf(resample(activity, n)) {
		if at == lit {
			writes = append(writes, accent.of("▼"))
		} else {
			writes = append(writes, muted.of(bar))
		}
	}
	return []line{append(writes, from...), append(findings, to...)}
}

// resample shares the writes of each span among the n columns that it overlaps.
func resample(activity []report.Span, n int) []float64 {
	columns := make([]float64, n)
	for i, span := range activity {
		// In units of 1/len(activity) of a column, a span is n long.
		for at, end := i*n, (i+1)*n; at < end; {
			column := at / len(activity)
			next := min((column+1)*len(activity), end)
			columns[column] += float64(span.Writes) * float64(next-at) / float64(n)
			at = next
		}
	}
	return columns
}

// barsOf scales counts to bars. Only a count of zero is blank.
func barsOf(counts []float64) []string {
	highest := max(slices.Max(counts), math.SmallestNonzeroFloat64)
	scaled := make([]string, len(counts))
	for i, n := range counts {
		scaled[i] = bars[int(math.Ceil(n/highest*float64(len(bars)-1)))]
	}
	return scaled
}
