package export_test

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

func pageOf(t *testing.T, r *report.Report) string {
	return render(t, func(w io.Writer) error { return export.HTML(w, r, ordinary.Story, "1.2.3") })
}

func TestEvidenceAddsNoMarkup(t *testing.T) {
	tags := func(page string) []string { return regexp.MustCompile(`</?\w+`).FindAllString(page, -1) }
	harmless, attacked := formats["report.html"].render(t, "x", export.Style{}), formats["report.html"].render(t, hostile, export.Style{})
	// A value with a line break is laid out on more lines, each in a span.
	isLine := func(tag string) bool { return strings.HasSuffix(tag, "span") }
	if diff := cmp.Diff(slices.DeleteFunc(tags(harmless), isLine), slices.DeleteFunc(tags(attacked), isLine)); diff != "" {
		t.Error(diff)
	}
	wantAll(t, attacked, "checkout&lt;/title&gt;&lt;/script&gt;&#34;&#39;&gt;&lt;img")
}

func TestChartFallsBackOnRevisions(t *testing.T) {
	r := ordinary.Report()
	r.Coverage.Activity = nil
	for i := range r.Findings {
		r.Findings[i].Write = finding.Write{}
	}
	got := pageOf(t, r)
	wantAll(t, got, "Findings by etcd revision", `<circle cx="90" cy="70"`, `<circle cx="970" cy="14"`)

	r.Findings = r.Findings[:1]
	wantAll(t, pageOf(t, r), `<circle cx="530"`)
}

func TestPageOfAVeryBadDay(t *testing.T) {
	r := ordinary.Report()
	r.Findings = slices.Repeat(r.Findings[:1], 520)
	got := pageOf(t, r)
	if entries, repairs := strings.Count(got, "<details"), strings.Count(got, "<h3>Repair"); entries != 520 || repairs != 500 {
		t.Errorf("%d findings with %d repairs", entries, repairs)
	}
	chart, _, _ := strings.Cut(got, "<details")
	wantAll(t, chart, "520 findings, among them")
	wantAll(t, got[strings.LastIndex(got, "<details"):], `id="3f9a12bc45de-520"`, "left out of the last 20 findings")
}

func TestFailedStoryWritesNoPage(t *testing.T) {
	var out strings.Builder
	err := export.HTML(&out, ordinary.Report(), func(*finding.Finding) (*report.Story, error) { return nil, context.Canceled }, "")
	if !errors.Is(err, context.Canceled) || out.Len() > 0 {
		t.Errorf("%v, after %d bytes", err, out.Len())
	}
}
