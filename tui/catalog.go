package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// sorts are the orders of the list. Ties stay worst first.
var sorts = [...]struct {
	name    string
	compare func(a, b *finding.Finding) int
}{
	{"worst first", finding.Compare},
	{"newest first", func(a, b *finding.Finding) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.Revision, a.Revision))
	}},
	{"by name", func(a, b *finding.Finding) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name), strings.Compare(a.Kind, b.Kind))
	}},
}

// groupings are the ways to group the list. The first is not to.
var groupings = [...]struct {
	name string
	of   func(*finding.Finding) string
}{
	{"", func(*finding.Finding) string { return "" }},
	{"rule", func(f *finding.Finding) string { return f.Rule }},
	{"namespace", func(f *finding.Finding) string { return cmp.Or(f.Namespace, "(cluster-wide)") }},
	{"user", func(f *finding.Finding) string { return cmp.Or(f.User, "(unknown)") }},
}

// A catalog is a report indexed so that sorting, grouping and filtering are each
// a pass over a few small arrays. It never changes, so commands may read it.
// Findings are known by their position in the report.
type catalog struct {
	*report.Report
	orders     [len(sorts)][]int32
	partitions [len(groupings)]partition
	words      [len(fields)]vocabulary
	digests    []digest
	// The widest cell of each column; 0 where no finding has one.
	ruleWidth, userWidth, whenWidth int
}

// A partition puts each finding in one named group.
type partition struct {
	names []string
	of    []int32
}

// A digest is what the counts and the histogram need of a finding.
type digest struct {
	severity uint8 // its position in finding.Severities
	open     bool
	moment   float32 // from 0 to 1 through the log's span; negative if unknown
}

func newCatalog(r *report.Report) *catalog {
	c := &catalog{Report: r, digests: make([]digest, len(r.Findings))}
	worstFirst := make([]int32, len(r.Findings))
	for i := range r.Findings {
		f := &r.Findings[i]
		worstFirst[i] = int32(i)
		c.digests[i] = digest{uint8(slices.Index(finding.Severities, f.Severity)), f.Status == finding.Open, moment(r.Coverage.Activity, f.Time)}
		c.ruleWidth = max(c.ruleWidth, len(f.Rule))
		c.userWidth = max(c.userWidth, ansi.StringWidth(shortUser(f.User)))
		c.whenWidth = max(c.whenWidth, len(when(f.Write)))
	}
	for i, sort := range sorts {
		c.orders[i] = slices.Clone(worstFirst)
		slices.SortFunc(c.orders[i], func(a, b int32) int {
			return cmp.Or(sort.compare(&r.Findings[a], &r.Findings[b]), cmp.Compare(a, b))
		})
	}
	for i, grouping := range groupings {
		c.partitions[i] = newPartition(r.Findings, grouping.of)
	}
	for i, field := range fields {
		c.words[i] = newVocabulary(r.Findings, field.of)
	}
	return c
}

func newPartition(findings []finding.Finding, nameOf func(*finding.Finding) string) partition {
	p := partition{of: make([]int32, len(findings))}
	numbers := map[string]int32{}
	for i := range findings {
		name := nameOf(&findings[i])
		n, known := numbers[name]
		if !known {
			n = int32(len(p.names))
			numbers[name], p.names = n, append(p.names, name)
		}
		p.of[i] = n
	}
	return p
}

// ruleSummary returns the sentence that explains a rule.
func (c *catalog) ruleSummary(name string) string {
	for _, rule := range c.Rules {
		if rule.Name == name {
			return rule.Summary
		}
	}
	return ""
}
