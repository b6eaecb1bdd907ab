//go:build e2e

package export_test

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/export/internal/sample"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A visit is what testdata/reader.html saw as it used the page.
type visit struct {
	Title, FirstObject, Counter string
	Scripts, Images, Fetches    int
	Styled                      bool
	Shown                       map[string][]string // the IDs in view after each use of the filter
	Opened                      []string            // after a click on a mark of the chart
}

func TestPageInChromium(t *testing.T) {
	erased, dropped, volumes, dns := "3f9a12bc45de", "77c0ffee0001", "b04d1e5a7ad0", "0123456789ab"
	unguarded := func(page string) string {
		return regexp.MustCompile(`<meta http-equiv="Content-Security-Policy".*`).ReplaceAllString(page, "")
	}
	attacked := formats["report.html"].render(t, hostile, export.Style{})
	for name, test := range map[string]struct {
		in   sample.Incident
		page string
	}{
		"ordinary":                    {ordinary, formats["report.html"].render(t, ordinary, export.Style{})},
		"hostile":                     {hostile, attacked},
		"hostile, without its policy": {hostile, unguarded(attacked)},
	} {
		t.Run(name, func(t *testing.T) {
			r := test.in.Report()
			want := visit{
				Title: "lacuna report: " + finding.Printable(r.Cluster), FirstObject: finding.Printable(r.Findings[0].String()),
				Counter: "0 of 4", Scripts: 1, Styled: true, Opened: []string{erased},
				Shown: map[string][]string{
					"at first": {erased, dropped, volumes, dns}, "a user in the story": {erased}, "two words": {dns},
					"severity": {erased, dropped}, "severity and status": {dropped}, "namespace": {dns}, "no match": {},
					"after the click": {erased, dropped, volumes, dns},
				},
			}
			got, requests := browse(t, test.page)
			if diff := gocmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
			if !slices.Equal(requests, []string{"/", "/report.html"}) {
				t.Errorf("the browser asked for %q", requests)
			}
		})
	}
}

// browse has Chromium, from $CHROMIUM or the PATH, use a page, and returns what
// it saw and the paths that it asked for.
func browse(t *testing.T, page string) (seen visit, requests []string) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if requests = append(requests, r.URL.Path); r.URL.Path == "/" {
			http.ServeFile(w, r, "testdata/reader.html")
		} else {
			_, _ = io.WriteString(w, page)
		}
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=5000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root without it
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, cmp.Or(os.Getenv("CHROMIUM"), "chromium"), append(args, server.URL)...).Output()
	if err != nil {
		t.Fatalf("running Chromium, which $CHROMIUM can name: %v", err)
	}
	result := regexp.MustCompile(`(?s)<output>(.*?)</output>`).FindSubmatch(dom)
	if result == nil {
		t.Fatalf("no result in:\n%s", dom)
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(string(result[1]))), &seen); err != nil {
		t.Fatalf("%v: %s", err, result[1])
	}
	return seen, requests
}
