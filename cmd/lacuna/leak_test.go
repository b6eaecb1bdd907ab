package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/parquet-go/parquet-go"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

const (
	marker = "hunter2"
	// hostile is text that a terminal, a page or a shell would act on, as it is written inside a JSON string.
	hostile = `\u001b[2J\u009b\u202e\n<img src=x onerror=alert(1)>'\"$(id)`
)

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// markedLog returns a log with a finding beside each place where people keep passwords. Names end in suffix.
func markedLog(t *testing.T, suffix string) string {
	var log strings.Builder
	revision := 100
	write := func(verb, resource, name string, code int, request, response string) {
		revision++
		response = strings.Replace(response, `"metadata":{`, fmt.Sprintf(`"metadata":{"namespace":"shop","uid":"u-%s","resourceVersion":"%d",`, resource, revision), 1)
		status, stamp := fmt.Sprintf(`{"code":%d}`, code), fmt.Sprintf("2026-01-01T00:%02d:00Z", revision-100)
		if code >= 400 {
			status = response
		}
		fmt.Fprintf(&log, `{"kind":"Event","level":"RequestResponse","auditID":"a%d","stage":"ResponseComplete","requestURI":"/x","verb":%q,"user":{"username":"bob%s"},"userAgent":"helm%[3]s",`+
			`"objectRef":{"resource":%q,"namespace":"shop","name":"%s","apiVersion":"v1"},"responseStatus":%s,"requestObject":%s,"responseObject":%s,`+
			`"requestReceivedTimestamp":%q,"stageTimestamp":%[9]q}`+"\n", revision, verb, suffix, resource, name, status, request, response, stamp)
	}
	name := "web" + suffix
	object := func(kind, annotations, rest string) string {
		return `{"apiVersion":"v1","kind":"` + kind + `","metadata":{"name":"` + name + `","annotations":{"note":"` + marker + `"` + annotations + `}},` + rest + `}`
	}
	applied := func(manifest string) string {
		return `,"kubectl.kubernetes.io/last-applied-configuration":` + quote(manifest)
	}
	pod := func(env string) string {
		return `"spec":{"template":{"spec":{"containers":[{"name":"app","args":["--password=` + marker + `"],"env":[` + env + `]}]}}}`
	}
	entry := `{"name":"PASSWORD` + suffix + `","value":"` + marker + `"}`
	const controller, controllers = "ReplicationController", "replicationcontrollers"
	twice := object(controller, applied(object(controller, "", pod(entry+","+entry))), pod(entry+","+entry))
	write("create", controllers, name, 201, twice, twice)
	once := applied(object(controller, "", pod(entry)))
	write("patch", controllers, name, 200, `{"metadata":{"annotations":{`+once[1:]+`}}}`, object(controller, once, pod("")))
	write("patch", controllers, name, 500, "{"+pod(`{"value":"`+marker+`"}`)+"}",
		`{"kind":"Status","code":500,"message":"map: map[value:`+marker+`] does not contain declared merge key: name"}`)

	secret := object("Secret", applied(object("Secret", "", `"stringdata":{"a":"`+marker+`"}`)), `"data":{"a":"`+encode(marker)+`"}`)
	write("create", "secrets", name, 201, secret, secret)
	write("patch", "secrets", name, 200, `{"data":{"b":"`+encode(marker)+`"},"data":{}}`, secret)

	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	manifest := object("ConfigMap", "", `"data":{"a":"`+marker+`"},"data":{"b":"`+marker+`"}`)
	fmt.Fprintf(zipper, `{"name":"web","namespace":"shop","version":1,"config":{"password":%q},"manifest":%s}`, marker, quote(manifest))
	zipper.Close()
	const holder = "sh.helm.release.v1.web.v1"
	release := `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"` + holder + `","labels":{"status":"pending-install"}},"data":{"release":"` + encode(encode(packed.String())) + `"}}`
	write("create", "secrets", holder, 201, release, release)
	stored := object("ConfigMap", "", `"data":{"b":"`+marker+`"}`)
	write("create", "configmaps", name, 201, stored, stored)

	path := filepath.Join(t.TempDir(), "audit.log")
	if err := os.WriteFile(path, []byte(log.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	if findings := lab.Scan(t, path); len(findings) != 5 {
		t.Fatalf("the log should hold 5 findings, not %+v", findings)
	}
	return path
}

// cells returns every value of the Parquet files in a folder, decompressed.
func cells(t *testing.T, dir string) string {
	var text strings.Builder
	for _, table := range []string{"findings", "coverage", "changes"} {
		data, err := os.ReadFile(filepath.Join(dir, table+".parquet"))
		if err != nil {
			t.Fatal(err)
		}
		rows := make([]parquet.Row, 100)
		n, err := parquet.NewReader(bytes.NewReader(data)).ReadRows(rows)
		if n == 0 || err != nil && !errors.Is(err, io.EOF) {
			t.Fatal(table, n, err)
		}
		fmt.Fprint(&text, rows[:n])
	}
	return text.String()
}

var formats = []string{"table", "wide", "json", "jsonl", "sarif", "html"}

func TestNoReportHoldsAValueUnlessAsked(t *testing.T) {
	log := markedLog(t, "")
	leaks := func(text string) bool {
		return strings.Contains(text, marker) || strings.Contains(text, encode(marker)) || strings.Contains(text, encode("H4sIAAAA"))
	}
	for _, format := range formats {
		dir := t.TempDir()
		if out := lab.Run(t, "scan", log, "-o", format, "--parquet", dir, "--changes"); leaks(out) || leaks(cells(t, dir)) {
			t.Errorf("-o %s, or its Parquet, holds a value:\n%s", format, out)
		}
		if out := lab.Run(t, "scan", log, "-o", format, "--parquet", dir, "--changes", "--show-values"); !leaks(out) || !leaks(cells(t, dir)) {
			t.Errorf("-o %s --show-values, or its Parquet, holds none", format)
		}
	}
	secretVerbs := [][]string{{"get", "secrets", "-o", "yaml"}, {"history", "secret/web", "--diff"}, {"replay", "--kind", "secret"}}
	for _, f := range lab.Scan(t, log, "--kind", "secret") {
		secretVerbs = append(secretVerbs, []string{"describe", f.ID})
	}
	for _, verb := range secretVerbs {
		if out := lab.Run(t, append(verb, log)...); leaks(out) {
			t.Errorf("%v shows a Secret:\n%s", verb, out)
		}
	}
}

func TestTextFromEvidenceStaysText(t *testing.T) {
	log := markedLog(t, hostile)
	verbs := [][]string{{"replay"}, {"replay", "-o", "jsonl"}, {"repair", "--all"}, {"get", "rc"}, {"get", "rc", "-o", "yaml"}, {"get", "rc", "-o", "json"}, {"get", "rc", "-o", "name"}}
	for _, format := range formats {
		verbs = append(verbs, []string{"scan", "-o", format})
	}
	for _, f := range lab.Scan(t, log) {
		verbs = append(verbs, []string{"describe", f.ID})
	}
	for _, verb := range verbs {
		out := lab.Run(t, append(verb, log)...)
		if strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }) || strings.Contains(out, "\n<img") {
			t.Errorf("%v lets a control character through:\n%q", verb, out)
		}
		if !strings.Contains(out, "onerror") || verb[len(verb)-1] == "html" && strings.Contains(out, "<img") {
			t.Errorf("%v loses the text, or lets markup through:\n%s", verb, out)
		}
	}
}
