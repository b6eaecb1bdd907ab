package tui

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

func TestProgressShowsUntilTheScanEnds(t *testing.T) {
	s := &session{TB: t, model: newModel(t.Context(), incident(), Options{})}
	s.progress.Store(&report.Progress{Step: "judging", Fraction: 0.75})
	s.send(tea.WindowSizeMsg{Width: 80, Height: 24})
	if s.keys("j enter a /").sees("judging", "75%").keys("q"); !s.exited {
		t.Error("q did not quit during the scan")
	}
}

func TestScanErrorEndsTheProgram(t *testing.T) {
	failure := errors.New("not evidence")
	if s := start(t, fakeEngine{scanErr: failure}, 80, 24); !s.exited || !errors.Is(s.scanErr, failure) {
		t.Errorf("exited %v with %v", s.exited, s.scanErr)
	}
}

func TestStoryErrorIsShown(t *testing.T) {
	engine := incident()
	engine.storyErr = errors.New("audit.log was truncated")
	start(t, engine, 80, 24).keys("enter").sees("audit.log was truncated", "An apply removed").keys("5 j").sees("audit.log was truncated")
}

func TestNoFindingsShowsCoverage(t *testing.T) {
	engine := incident()
	engine.report.Findings = nil
	s := start(t, engine, 80, 24).sees("No findings in 1,200 objects", "12 Secrets are encrypted", "Read audit.log").lacks("incomplete")
	s.keys("esc i a enter ? i").sees("No findings")

	engine.report.Coverage.Notes[0].Incomplete = true
	start(t, engine, 80, 24).sees("The scan is incomplete")
}

func TestArrangingTheList(t *testing.T) {
	for keys, want := range map[string]string{
		"":                               "checkout ledger cart 注文サービス dns",
		"s":                              "ledger cart checkout dns 注文サービス",
		"s s":                            "注文サービス ledger dns cart checkout",
		"b":                              "checkout ledger cart dns 注文サービス",
		"b b":                            "checkout cart ledger 注文サービス dns",
		"b b b":                          "checkout dns ledger cart 注文サービス",
		"/SHOP":                          "checkout cart",
		"/shop/ca":                       "cart",
		"/注文":                            "注文サービス",
		"/ns:":                           "checkout ledger cart 注文サービス dns",
		"/ns:alice":                      "",
		"/user:alice space rule:dup":     "dns",
		"/kind:service,widget":           "注文サービス dns",
		"/system:serviceaccount:ci":      "ledger",
		"/!ns:shop space status:ref":     "注文サービス",
		"/db_host space severity:error":  "checkout ledger",
		"/cartx backspace":               "cart",
		"/cart enter esc":                "checkout ledger cart 注文サービス dns",
		"f /mark:false":                  "checkout",
		"/mark:none enter a a a u":       "cart 注文サービス dns",
		"/mark:none enter enter a J a q": "cart 注文サービス dns",
	} {
		if got := start(t, incident(), 80, 24).keys(keys).names(); got != want {
			t.Errorf("after %q: got %q, want %q", keys, got, want)
		}
	}
}

func TestMoving(t *testing.T) {
	for keys, want := range map[string]string{
		"k": "checkout", "j j k": "ledger", "G j": "dns", "G g": "checkout", "ctrl+d": "cart", "G ctrl+u": "cart",
		"j a k n": "cart", "j a j N": "checkout", "/cart enter esc": "cart", "enter J J K esc": "ledger",
		"b enter j j": "cart", "b z j enter j": "cart",
	} {
		s := start(t, incident(), 80, 24).keys(keys)
		if r, _ := s.list.current(); r.isGroup() || s.list.Findings[r].Name != want {
			t.Errorf("after %q the cursor is not on %s:\n%s", keys, want, s.text())
		}
	}
}

func TestMouse(t *testing.T) {
	s := start(t, incident(), 80, 24)
	areas := s.layout()
	s.send(tea.MouseWheelMsg{Y: areas.table.Min.Y, Button: tea.MouseWheelDown})
	s.sees("StatefulSet billing/ledger")
	s.send(tea.MouseWheelMsg{Y: areas.pager.Min.Y, Button: tea.MouseWheelDown})
	s.lacks("StatefulSet billing/ledger")
	for range 2 {
		s.send(tea.MouseClickMsg{Y: areas.table.Min.Y + 3, Button: tea.MouseLeft})
	}
	s.send(tea.MouseClickMsg{X: 20, Y: tabBarRow, Button: tea.MouseLeft})
	s.sees("Deployment shop/cart", "$patch: delete")
}

func TestObjectOpensAtThePathAndCanBeSearched(t *testing.T) {
	s := start(t, incident(), 80, 24).keys("y").sees("env:").lacks("metadata:")
	s.keys("/LABEL-1 enter").sees("label-1:").keys("N").sees("label-19:").lacks("label-1:").keys("n").sees("label-1:")
	s.keys("v").sees("label-1:") // revealing keeps the place
	s.keys("/absent enter").sees("Not found").keys("esc").sees("4 YAML").keys("esc").sees("5 findings")
}

func TestSearchFindsTextAcrossAWrap(t *testing.T) {
	p := pager{page: layOut([]line{{plain.of("0123456789abcdef")}}, 0, 10)}
	if p.setQuery("89ab"); !p.next(1, 5) || p.found != 0 {
		t.Error("the match was not found")
	}
}

func TestTimelineStepsThroughVersions(t *testing.T) {
	s := start(t, incident(), 80, 24).keys("5").sees("change 2 of 3", "- name: DB_HOST")
	s.keys("j j").sees("change 3 of 3", "spec.replicas").keys("g").sees("change 1 of 3", "+ name: DB_HOST")
	s.keys("J").sees("ledger", "change 2 of 3")
}

func TestValuesAreMaskedUntilRevealed(t *testing.T) {
	s := start(t, incident(), 160, 48).lacks("db.internal").keys("enter")
	for range tabNames {
		s.keys("tab").lacks("db.internal")
	}
	s.keys("v").sees("db.internal", "values shown").keys("v").sees("SECRETS SHOWN").keys("v").lacks("db.internal")
}

func TestLateResultsAreDropped(t *testing.T) {
	s := start(t, incident(), 160, 48)
	s.hold = true
	s.keys("v j v v j").release()
	s.sees("Deployment shop/cart", "Put the entry back").lacks("db.internal")
}

func TestCopying(t *testing.T) {
	engine := incident()
	s := start(t, engine, 80, 24)
	if s.keys("c"); s.clipboard != engine.report.Findings[0].ID {
		t.Errorf("copied %q, not the ID", s.clipboard)
	}
	for keys, name := range map[string]string{"C": "checkout", "j r c": "ledger"} {
		s := start(t, engine, 160, 48).keys(keys).lacks("db.internal")
		if want := "\nkubectl set env deployment/" + name + " DB_HOST=db.internal\n"; !strings.Contains(s.clipboard, want) {
			t.Errorf("%q copied %q, without the real command", keys, s.clipboard)
		}
	}
}

// saved returns the marks that a new window finds in the file.
func (s *session) saved() string {
	var marks []string
	for _, m := range startWith(s, s.engine, 80, 24, s.ledger.file.Path()).list.marks {
		marks = append(marks, string(m.verdict)+":"+m.note)
	}
	return strings.Join(marks, " ")
}

func TestMarking(t *testing.T) {
	for keys, want := range map[string]string{
		"a j f j x":                   "acknowledged: false-alarm: fixed: : :",
		"space j space f":             "false-alarm: : false-alarm: : :",
		"/alice enter A x":            "fixed: : : : fixed:",
		"A /cart enter a":             ": : acknowledged: : :",
		"b a":                         "acknowledged: acknowledged: : : :",
		"space enter x":               ": fixed: : : :",
		"m known enter f":             "false-alarm:known : : : :",
		"m known esc":                 ": : : : :",
		"x m done enter A U":          ": : : : :",
		"x m done enter A U u":        "fixed:done : : : :",
		"a A f u":                     "acknowledged: : : : :",
		"a u u":                       ": : : : :",
		"/nothing enter a m e c C 1 ": ": : : : :",
	} {
		if got := start(t, incident(), 80, 24).keys(keys).saved(); got != want {
			t.Errorf("after %q: saved %q, want %q", keys, got, want)
		}
	}
}

func TestQuitWaitsForSaves(t *testing.T) {
	s := start(t, incident(), 80, 24)
	s.hold = true
	s.keys("a m why enter j f q").sees("Saving").release()
	if got, want := s.saved(), "acknowledged:why false-alarm: : : :"; got != want || !s.exited {
		t.Errorf("saved %q, want %q; exited: %v", got, want, s.exited)
	}
}

func TestFailedSaveIsNotShownAsAMark(t *testing.T) {
	s := start(t, incident(), 160, 48)
	if err := os.WriteFile(s.ledger.file.Path(), []byte("other text\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.hold = true
	s.keys("a q").release()
	if s.sees("NOT SAVED", "0 marked"); s.exited {
		t.Error("quit without showing the failure")
	}
}

func TestExport(t *testing.T) {
	t.Chdir(t.TempDir())
	s := start(t, incident(), 160, 48).keys("f space j space e enter").sees("Exported 2 findings to findings.jsonl")
	s.keys("esc e enter").sees("not exported")
	s.keys("/rule:dup enter e").sees("Export 2 findings").keys(filepath.Join("absent", "x") + " enter").sees("not exported")

	file, err := os.Open("findings.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	got, err := export.ReadJSONLines(file)
	if err != nil || len(got) != 2 || got[0].Triage != "false-alarm" || got[1].Name != "cart" {
		t.Errorf("exported %+v, %v", got, err)
	}
}
