//go:build e2e

package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/export/internal/sample"
	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// duckdb runs a script in a folder, and returns its rows with "|" between columns.
func duckdb(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command(lab.DuckDB.Path(t), "-no-init", "-bail", "-list", "-noheader")
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Stdin = strings.NewReader("SET autoinstall_known_extensions = false;\n" + script)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s\n%s", err, &stderr, script)
	}
	return strings.TrimSpace(string(out))
}

// pageSections returns the text under each heading of the dashboards page.
func pageSections(t *testing.T) map[string]string {
	page, err := os.ReadFile("../../docs/dashboards.md")
	must(t, err)
	sections := map[string]string{}
	for _, section := range regexp.MustCompile(`(?m)^#+ `).Split(string(page), -1) {
		heading, body, _ := strings.Cut(section, "\n")
		sections[heading] = body
	}
	return sections
}

func pageQueries(t *testing.T) (views string, queries map[string]string) {
	queries = map[string]string{}
	for heading, body := range pageSections(t) {
		for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(body, -1) {
			queries[heading] += block[1]
		}
	}
	views = queries["Queries"]
	delete(queries, "Queries")
	return views, queries
}

// writeFleet writes three nights of three clusters to dir/lake.
func writeFleet(t *testing.T, dir string) {
	loss := func(id, user, agent string, minute int) finding.Finding {
		return finding.Finding{
			ID: id, Rule: "entry-erased", Cause: "duplicate-delete", Severity: finding.Error, Status: finding.Open,
			Object: finding.Object{Namespace: "shop"}, Write: finding.Write{User: user, UserAgent: agent, Time: sample.At(minute)},
		}
	}
	healed := func(f finding.Finding, hours time.Duration) finding.Finding {
		f.Status, f.HealedTime = finding.Healed, f.Time.Add(hours*time.Hour)
		return f
	}
	latent := func(id, namespace string, severity finding.Severity) finding.Finding {
		return finding.Finding{ID: id, Rule: "duplicate-key", Severity: severity, Status: finding.Open, Object: finding.Object{Namespace: namespace}}
	}
	var (
		mended, again = loss("a", "bob", "kubectl/v1.34.3", 0), loss("a", "bob", "kubectl/v1.33.0", 3000)
		brief         = healed(loss("b", "ci", "Helm/3.19.0", 1500), 2)
		refused       = loss("c", "eve", "curl/8", 10)
		twins, dns    = latent("d", "web", finding.Warning), latent("e", "kube-system", finding.Info)

		logged   = report.Coverage{Inputs: []report.Input{{MetadataWrites: 10, RequestWrites: 5}, {RequestResponseWrites: 25}}}
		snapshot = report.Coverage{Inputs: []report.Input{{Compacted: 90}}, Notes: []report.Note{{Topic: "encrypted"}}}
		damaged  = report.Coverage{Inputs: snapshot.Inputs, Notes: []report.Note{{Topic: "encrypted"}, {Topic: "damaged", Incomplete: true}}}
	)
	refused.Status = finding.Refused
	type night = []finding.Finding
	for cluster, nights := range map[string][]report.Report{
		"prod": {
			{Coverage: logged, Findings: night{mended, refused, twins, dns}},
			{Coverage: logged, Findings: night{healed(mended, 30), brief, twins, dns}},
			{Coverage: logged, Findings: night{healed(mended, 30), again, brief, twins, dns}},
		},
		// The first fault hides for a night behind damage, and the second is mended without trace.
		"007": {
			{Coverage: snapshot, Findings: night{twins, latent("f", "db", finding.Warning)}},
			{Coverage: damaged},
			{Coverage: snapshot, Findings: night{twins}},
		},
		// Its scans stopped a night early.
		"edge/west": {{Coverage: snapshot, Findings: night{twins}}, {Coverage: damaged}},
	} {
		for day, r := range nights {
			date := sample.At(0).AddDate(0, 0, day)
			writeAll(t, Options{Dir: dir + "/lake", Cluster: cluster, Partition: true, Date: date, ScanTime: date}, &r, ordinary.Changes())
		}
	}
}

func TestDashboardQueries(t *testing.T) {
	dir := t.TempDir()
	writeFleet(t, dir)
	views, queries := pageQueries(t)
	got := map[string]string{}
	for heading, query := range queries {
		got[heading] = duckdb(t, dir, views+query)
	}
	want := map[string]string{
		"Open findings by namespace":        "prod|shop|1|0\n007|web|0|1\nprod|web|0|1",
		"New and healed by day":             "2026-03-01|5|0\n2026-03-02|1|2\n2026-03-03|1|1",
		"Tools and users that cause losses": "kubectl|bob|duplicate-delete|2\nHelm|ci|duplicate-delete|1",
		"Time to heal":                      "entry-erased|2|16.0|30.0",
		"Who removes list entries":          "bob|Deployment|name=DB_HOST|3",
		"Blind spots by cluster": "edge/west|2026-03-02|true|true|NULL|damaged, encrypted\n" +
			"007|2026-03-03|false|true|NULL|encrypted\nprod|2026-03-03|false|false|25.0|NULL",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDuckDBReadsLabelsBack(t *testing.T) {
	views, _ := pageQueries(t)
	for _, label := range []string{"../up", "a b+c=d", "100%", "NULL", "end.", "zürich", "*", ""} {
		dir := t.TempDir()
		must(t, Write(Options{Dir: dir + "/lake", Cluster: label, Partition: true, Date: sample.At(0)}, &report.Report{}))
		if got := duckdb(t, dir, views+"SELECT coalesce(cluster, ''), (SELECT count(*) FROM findings) FROM coverage;"); got != label+"|0" {
			t.Errorf("%q came back as %q", label, got)
		}
	}
}

func TestPageListsTheColumns(t *testing.T) {
	o := options(t)
	writeAll(t, o, &report.Report{}, nil)
	for _, table := range []string{"findings", "coverage", "changes"} {
		listed, actual := map[string]string{}, map[string]string{}
		for _, row := range regexp.MustCompile("(?m)^\\| `(.*?)` \\| (\\S+) \\|").FindAllStringSubmatch(pageSections(t)[table], -1) {
			for name := range strings.SplitSeq(row[1], "`, `") {
				listed[name] = row[2]
			}
		}
		for row := range strings.SplitSeq(duckdb(t, o.Dir, `SELECT column_name, regexp_replace(column_type, '\(.*\)', '').replace(' WITH TIME ZONE', 'TZ')
			FROM (DESCRIBE FROM '`+table+`.parquet');`), "\n") {
			name, kind, _ := strings.Cut(row, "|")
			actual[name] = kind
		}
		if diff := cmp.Diff(listed, actual); diff != "" {
			t.Errorf("%s (-page +file):\n%s", table, diff)
		}
	}
}

// A record is one JSON object. Its shape is what is under test.
type record = map[string]any

func records(t *testing.T, stream string) []record {
	var all []record
	for dec := json.NewDecoder(strings.NewReader(stream)); ; {
		var r record
		if err := dec.Decode(&r); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
}

func TestRowsAgreeWithJSON(t *testing.T) {
	// JSON leaves out what is null in Parquet, and a few flags and lists that are unset.
	unset := cmpopts.IgnoreMapEntries(func(name string, value any) bool {
		list, isList := value.([]any)
		return value == nil || value == false && (name == "recovered" || name == "gap" || name == "replayed") ||
			name == "findings" && isList && len(list) == 0
	})
	duckTime := regexp.MustCompile(`"(\d{4}-\d\d-\d\d) ([\d:.]+)\+00"`)
	for _, in := range []sample.Incident{ordinary, sample.Hostile} {
		o, r := options(t), in.Report()
		o.Cluster = r.Cluster
		writeAll(t, o, r, in.Changes())

		var findings, changes, document strings.Builder
		must(t, errors.Join(export.JSONLines(&findings, r.Findings), export.JSON(&document, r)))
		for _, c := range in.Changes() {
			must(t, export.ChangeJSON(&changes, &c))
		}
		wantChanges := records(t, changes.String())
		for _, c := range wantChanges {
			delete(c, "edits")
		}
		var report struct {
			Coverage struct {
				Objects, Judged float64
				Inputs, Notes   []record
			}
		}
		must(t, json.Unmarshal([]byte(document.String()), &report))
		c := report.Coverage

		for query, want := range map[string][]record{
			"SELECT * EXCLUDE (scan_time) FROM 'findings.parquet'":                    records(t, findings.String()),
			"SELECT COLUMNS(lambda c: c !~ '(paths|keys)_.*') FROM 'changes.parquet'": wantChanges,
			"SELECT * EXCLUDE (cluster, scan_time, part) FROM 'coverage.parquet'": slices.Concat(
				[]record{{"objects": c.Objects, "judged": c.Judged, "incomplete": true}}, c.Inputs, c.Notes),
		} {
			rows := duckdb(t, o.Dir, "SET TimeZone = 'UTC'; SELECT to_json(r) FROM ("+query+") r;")
			if diff := cmp.Diff(want, records(t, duckTime.ReplaceAllString(rows, `"${1}T${2}Z"`)), unset); diff != "" {
				t.Errorf("%s (-JSON +Parquet):\n%s", query, diff)
			}
		}
	}
}
