package export_test

import (
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/export/internal/sample"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// sarifSchema loads the OASIS schema from the library's source. The library's
// own Validate checks what it parsed and filled in, not the bytes that were written.
func sarifSchema(t *testing.T) *gojsonschema.Schema {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	schema, err := gojsonschema.NewSchema(gojsonschema.NewStringLoader(strings.Split(string(source), "`")[1]))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func sarifOf(t *testing.T, r *report.Report) string {
	return render(t, func(w io.Writer) error { return export.SARIF(w, r, "1.2.3") })
}

func TestSARIFMeetsItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	faults := func(log string) []gojsonschema.ResultError {
		result, err := schema.Validate(gojsonschema.NewStringLoader(log))
		if err != nil {
			t.Fatal(err)
		}
		return result.Errors()
	}
	odd := ordinary.Report()
	odd.Findings[0].Sources = []finding.Source{{File: "-"}, {File: "a:b"}, {File: "a:b"}}
	odd.Findings[1].Sources = nil
	for name, r := range map[string]*report.Report{"ordinary": ordinary.Report(), "hostile": hostile.Report(), "odd sources": odd, "clean": {}} {
		if got := faults(sarifOf(t, r)); len(got) > 0 {
			t.Errorf("%s: %v", name, got)
		}
	}
	if len(faults(strings.ReplaceAll(sarifOf(t, odd), `"note"`, `"info"`))) == 0 {
		t.Error("the schema accepts an unknown level")
	}
	wantAll(t, sarifOf(t, &report.Report{}), `"results": []`, `"executionSuccessful": true`)
}

func TestSARIFKeepsEvidenceAsText(t *testing.T) {
	for _, file := range []string{"a:b/" + sample.Hostile + "?#%", filepath.Join(t.TempDir(), "audit #1.log")} {
		r := hostile.Report()
		r.Findings[0].Sources[0].File = file
		log, err := sarif.FromString(sarifOf(t, r))
		if err != nil {
			t.Fatal(err)
		}
		result := log.Runs[0].Results[0]
		wantAll(t, *result.Message.Text, "{{0}}[a] (/leak)")
		uri, err := url.Parse(*result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
		if err != nil || !strings.HasSuffix(uri.Path, filepath.ToSlash(file)) || (uri.Scheme == "file") != filepath.IsAbs(file) {
			t.Errorf("%q became %v, %v", file, uri, err)
		}
	}
}
