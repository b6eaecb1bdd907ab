package export

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

var (
	//go:embed page/page.html
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// Limits that keep the page of a very bad day small enough to open and to send.
const (
	toldStories = 500 // the other findings have their record only
	longestPart = 200 // lines of a diff or a request
)

type page struct {
	*report.Report
	Version string
	Policy  string
	Style   template.CSS
	Script  template.JS

	Tiles   []tile
	Chart   *chart
	Entries []entry
	Untold  int
	Choices []choice
}

// A tile is one figure of the summary.
type tile struct {
	Class, Label string
	Count        int
}

// A choice is one menu of the filter. Its name is a data attribute of each entry.
type choice struct {
	Name   string
	Values []string
}

// An entry is one finding on the page.
type entry struct {
	*finding.Finding
	Anchor    string
	Subject   string
	Cast      []role
	Lost      []Line
	DiffTitle string
	Diff      []Line
	Request   []Line
	Repair    []report.Step
}

// HTML writes a report as one page that fetches nothing. It calls story for
// each finding, worst first, up to a limit that the page states.
func HTML(w io.Writer, r *report.Report, story func(*finding.Finding) (*report.Story, error), toolVersion string) error {
	p := page{
		Report: r, Version: toolVersion, Style: template.CSS(pageStyle), Script: template.JS(pageScript),
		// Should escaping ever fail, the browser still runs and loads nothing else.
		Policy: fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src '%s'; script-src '%s'",
			digest(pageStyle), digest(pageScript)),
		Untold: max(len(r.Findings)-toldStories, 0),
	}
	repeats := map[string]int{}
	for i, f := range worstFirst(r.Findings) {
		st := &report.Story{Finding: *f}
		if i < toldStories {
			var err error
			if st, err = story(f); err != nil {
				return fmt.Errorf("finding %s: %w", f.ID, err)
			}
		}
		e := newEntry(f, st)
		e.Subject = subject(r, f)
		if repeats[f.ID]++; repeats[f.ID] > 1 {
			e.Anchor += "-" + strconv.Itoa(repeats[f.ID])
		}
		p.Entries = append(p.Entries, e)
	}
	p.Tiles, p.Choices, p.Chart = tiles(r.Findings), choices(p.Entries), newChart(p.Entries, r.Coverage.Activity)

	layout, err := template.New("page").Funcs(template.FuncMap{
		"text": finding.Printable, "stamp": stamp, "verdict": verdict, "count": count[int], "total": count[int64],
		"ruleAndCause": ruleAndCause, "place": place, "lostTitle": lostTitle, "cite": cite, "reach": reach, "fate": fate,
		"contents": contents, "gravestFirst": gravestFirst, "noteText": noteText,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := layout.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

func newEntry(f *finding.Finding, st *report.Story) entry {
	e := entry{Finding: f, Anchor: f.ID, Cast: cast(st), Lost: shorten(diffLines(st.Lost)), Repair: st.Repair}
	if st.Trigger != nil {
		e.DiffTitle, e.Diff = diffTitle(st.Trigger), shorten(diffLines(placeFirst(st.Trigger.Edits, f.Path)))
	}
	for _, text := range textLines(st.Request) {
		e.Request = append(e.Request, Line{Text: finding.Printable(text)})
	}
	e.Request = shorten(e.Request)
	return e
}

func shorten(lines []Line) []Line {
	if more := len(lines) - longestPart; more > 0 {
		return append(lines[:longestPart], Line{Text: ellipsis + " " + count(more, "more line")})
	}
	return lines
}

func tiles(findings []finding.Finding) []tile {
	severities, statuses := tally(findings)
	objects := map[finding.Object]bool{}
	for i := range findings {
		objects[findings[i].Object] = true
	}
	return []tile{
		{"error", "proven losses", severities[finding.Error]},
		{"warning", "likely or latent", severities[finding.Warning]},
		{"info", "for information", severities[finding.Info]},
		{"", "still open", statuses[finding.Open]},
		{"", "objects concerned", len(objects)},
	}
}

func choices(entries []entry) []choice {
	values := func(of func(*finding.Finding) string) []string {
		var all []string
		for _, e := range entries {
			all = append(all, finding.Printable(of(e.Finding)))
		}
		slices.Sort(all)
		return slices.DeleteFunc(slices.Compact(all), func(value string) bool { return value == "" })
	}
	return []choice{
		{"severity", values(func(f *finding.Finding) string { return string(f.Severity) })},
		{"status", values(func(f *finding.Finding) string { return string(f.Status) })},
		{"rule", values(func(f *finding.Finding) string { return f.Rule })},
		{"namespace", values(func(f *finding.Finding) string { return f.Namespace })},
	}
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
