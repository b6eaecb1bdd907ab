package tui

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/triage"
)

// A session drives a model as the program would, but runs each command to its
// end before the next key, unless commands are held.
type session struct {
	testing.TB
	*model
	held      []tea.Cmd
	hold      bool
	exited    bool
	clipboard string
}

func start(t testing.TB, engine Engine, width, height int) *session {
	return startWith(t, engine, width, height, filepath.Join(t.TempDir(), "marks.jsonl"))
}

func startWith(t testing.TB, engine Engine, width, height int, triageFile string) *session {
	t.Helper()
	file, err := triage.Open(triageFile)
	if err != nil {
		t.Fatal(err)
	}
	s := &session{TB: t, model: newModel(t.Context(), engine, Options{Triage: file})}
	s.send(tea.WindowSizeMsg{Width: width, Height: height})
	s.run(s.scan)
	return s
}

func (s *session) send(msg tea.Msg) {
	_, cmd := s.Update(msg)
	s.run(cmd)
}

func (s *session) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	if s.hold {
		s.held = append(s.held, cmd)
		return
	}
	switch msg := cmd().(type) {
	case tea.BatchMsg:
		for _, cmd := range msg {
			s.run(cmd)
		}
	case tea.QuitMsg:
		s.exited = true
	default:
		if reflect.TypeOf(msg) == reflect.TypeOf(tea.SetClipboard("")()) {
			s.clipboard = fmt.Sprint(msg)
		}
		s.send(msg)
	}
}

// release runs the held commands, the latest first.
func (s *session) release() {
	held := s.held
	s.hold, s.held = false, nil
	for _, cmd := range slices.Backward(held) {
		s.run(cmd)
	}
}

var namedKeys = map[string]tea.Key{
	"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "tab": {Code: tea.KeyTab},
	"space": {Code: tea.KeySpace, Text: " "}, "backspace": {Code: tea.KeyBackspace},
	"ctrl+d": {Code: 'd', Mod: tea.ModCtrl}, "ctrl+u": {Code: 'u', Mod: tea.ModCtrl}, "ctrl+c": {Code: 'c', Mod: tea.ModCtrl},
}

// keys presses each named key, and types each other word.
func (s *session) keys(script string) *session {
	for word := range strings.FieldsSeq(script) {
		if key, ok := namedKeys[word]; ok {
			s.send(tea.KeyPressMsg(key))
			continue
		}
		for _, r := range word {
			s.send(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
	return s
}

func (s *session) text() string { return ansi.Strip(s.View().Content) }

func (s *session) sees(texts ...string) *session {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(s.text(), text) {
			s.Fatalf("%q is not on the screen:\n%s", text, s.text())
		}
	}
	return s
}

func (s *session) lacks(text string) *session {
	s.Helper()
	if strings.Contains(s.text(), text) {
		s.Fatalf("%q is on the screen:\n%s", text, s.text())
	}
	return s
}

// names returns the names of the objects in the list.
func (s *session) names() string {
	var names []string
	for _, i := range s.list.shown {
		names = append(names, s.list.Findings[i].Name)
	}
	return strings.Join(names, " ")
}

// fakeEngine tells the same story of every finding.
type fakeEngine struct {
	report            *report.Report
	scanErr, storyErr error
	// value is what the lost entry held.
	value string
}

func (e fakeEngine) Scan(context.Context, func(report.Progress)) (*report.Report, error) {
	return e.report, e.scanErr
}

func (e fakeEngine) Story(_ context.Context, f *finding.Finding, reveal report.Reveal) (*report.Story, error) {
	value, command := "•••", "lacuna repair "+f.ID+" audit.log"
	if reveal != report.NoValues {
		value, command = e.value, "kubectl set env deployment/"+f.Name+" DB_HOST="+e.value
	}
	entry, err := json.Marshal(map[string]string{"name": "DB_HOST", "value": value})
	if err != nil {
		return nil, err
	}
	change := func(w finding.Write, verb string, edits ...report.Edit) report.Change {
		return report.Change{Write: w, Verb: verb, Object: f.Object, Outcome: "stored", Edits: edits}
	}
	lost := report.Edit{Op: report.Removed, Path: f.Path + "[name=DB_HOST]", Before: entry}
	fault := change(finding.Write{Time: noon, Revision: 7, User: "carol"}, "create", report.Edit{Op: report.Added, Path: lost.Path, After: entry})
	trigger := change(f.Write, "patch", report.Edit{Op: report.Changed, Path: "metadata.generation", Before: []byte("1"), After: []byte("2")}, lost)
	trigger.Findings = []string{f.ID}
	scale := change(finding.Write{Time: noon.Add(time.Hour), Revision: 990, User: "system:serviceaccount:kube-system:autoscaler"}, "update",
		report.Edit{Op: report.Changed, Path: "spec.replicas", Before: []byte("2"), After: []byte("5")})
	scale.Gap = true

	var object strings.Builder
	object.WriteString("metadata:\n  name: " + f.Name + "\n  labels:\n")
	for i := range 60 {
		fmt.Fprintf(&object, "    label-%d: text\n", i)
	}
	object.WriteString("spec:\n  containers:\n  - name: app\n    env:\n    - name: MODE\n      value: " + value + "\n")
	return &report.Story{
		Finding: *f, Lost: []report.Edit{lost}, Fault: &fault, Trigger: &trigger,
		Request:  "env:\n- $patch: delete\n  name: DB_HOST\n",
		Object:   object.String(),
		PathLine: 66,
		Timeline: []report.Change{fault, trigger, scale},
		Repair:   []report.Step{{Text: "Put the entry back.", Command: command}, {Text: "Keep one copy of it in the manifest."}},
	}, e.storyErr
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func incident() fakeEngine {
	r := &report.Report{Cluster: "prod", Rules: []report.Rule{
		{Name: "entry-erased", Summary: "A write removed an entry that it meant to keep."},
		{Name: "duplicate-key", Summary: "Two entries of a list share a merge key."},
		{Name: "null-dropped", Summary: "A null that was sent was not stored."},
	}}
	add := func(severity finding.Severity, status finding.Status, rule, kind, namespace, name, user string, minute int) {
		f := finding.Finding{
			Rule: rule, Severity: severity, Status: status, Cluster: r.Cluster,
			Object: finding.Object{Kind: kind, Namespace: namespace, Name: name},
			Path:   "spec.template.spec.containers[name=app].env", Keys: []string{"name=DB_HOST"},
			Message: "An apply removed one of two env entries named DB_HOST, and the patch deleted both; the manifest still declares it.",
			Sources: []finding.Source{{Role: "write", File: "audit.log", Line: int64(40 + minute)}},
		}
		if user != "" {
			f.Write = finding.Write{Time: noon.Add(time.Duration(minute) * time.Minute), Revision: int64(400 + minute), User: user, AuditID: fmt.Sprint("audit-", minute)}
		}
		f.ID = finding.NewID(rule, f.Object, f.Path)
		r.Findings = append(r.Findings, f)
	}
	add(finding.Error, finding.Open, "entry-erased", "Deployment", "shop", "checkout", "alice", 20)
	add(finding.Error, finding.Healed, "entry-erased", "StatefulSet", "billing", "ledger", "system:serviceaccount:ci:deployer", 50)
	add(finding.Warning, finding.Open, "duplicate-key", "Deployment", "shop", "cart", "bob", 35)
	add(finding.Warning, finding.Refused, "null-dropped", "Widget", "", "注文サービス", "", 0)
	add(finding.Info, finding.Deleted, "duplicate-key", "Service", "kube-system", "dns", "alice", 5)
	r.Findings[0].Affected = []finding.Affected{
		{Kind: "ReplicaSet", Name: "checkout-6d4", Owner: "Deployment/checkout", Stage: finding.Created},
		{Kind: "Pod", Name: "checkout-6d4-a", Owner: "ReplicaSet/checkout-6d4", Stage: finding.Running},
		{Kind: "Pod", Name: "checkout-6d4-b", Owner: "ReplicaSet/checkout-6d4", Stage: finding.Scheduled, Deleted: true},
	}
	r.Coverage = report.Coverage{
		Objects: 1200,
		Inputs:  []report.Input{{File: "audit.log", Format: "audit log", Bytes: 5 << 20, Records: 3100, From: noon, To: noon.Add(time.Hour), RequestResponseWrites: 2900}},
		Notes:   []report.Note{{Topic: "encrypted", Text: "12 Secrets are encrypted and were not read.", Count: 12}},
	}
	for i := range 12 {
		from := noon.Add(time.Duration(i) * 5 * time.Minute)
		r.Coverage.Activity = append(r.Coverage.Activity, report.Span{From: from, To: from.Add(5 * time.Minute), Writes: int64(i * i % 7 * 100)})
	}
	return fakeEngine{report: r, value: "db.internal"}
}

// TestMain fixes the seed of the property tests; -rapid.seed tries another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
