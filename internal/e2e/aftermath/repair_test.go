//go:build e2e

package aftermath

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A mishap is a fault, and the proof that its repair works.
type mishap struct {
	name  string
	views []lab.View // each gets a site of its own, which is repaired from that view alone
	// kind is the cause of the finding that the fault must give or, if it has none, the rule.
	kind  string
	fault func(site)
	// corrected is the source as the repair says to leave it, and helm the major version that delivers it, if any.
	corrected, helm string
	// again delivers the corrected source, where that takes more than kubectl apply or helm upgrade.
	again func(site)
	right state
	// bySource says that no command is printed, so the object is right only once the source has been delivered.
	bySource bool
}

var (
	logged       = []lab.View{lab.Audit}
	withBodies   = []lab.View{lab.Audit, lab.Request}
	withHistory  = []lab.View{lab.Audit, lab.History}
	withAuthors  = []lab.View{lab.Audit, lab.Request, lab.Joined}
	withSnapshot = []lab.View{lab.Audit, lab.Compacted}
	everywhere   = []lab.View{lab.Audit, lab.Request, lab.History, lab.Compacted}
)

// prove makes each fault, runs the printed repair, delivers the corrected source, and scans again.
// Meanwhile runs between the faults and the recording of them.
func prove(t *testing.T, version string, mishaps []mishap, before, meanwhile func(site)) {
	root := start(t, version)
	each := func(phase string, act func(site, mishap, lab.View)) {
		t.Run(phase, func(t *testing.T) {
			for _, m := range mishaps {
				for _, view := range m.views {
					t.Run(m.name+"-"+string(view), func(t *testing.T) {
						t.Parallel()
						act(root.in(t, m.name+"-"+string(view)), m, view)
					})
				}
			}
		})
	}
	before(root)
	each("fault", func(s site, m mishap, _ lab.View) {
		s.create()
		m.fault(s)
	})
	if meanwhile != nil {
		meanwhile(root)
	}
	first := root.record("first")
	each("repair", func(s site, m mishap, view lab.View) { m.repair(s, first.Files(view)) })
	second := root.record("second")
	each("rescan", func(s site, m mishap, view lab.View) {
		files := second.Files(view)
		if view == lab.History || view == lab.Joined { // the first recording compacted etcd
			files = append(files, first.Files(lab.History)...)
		}
		earlier, later := s.scan(first.Files(view)), s.scan(files)
		for _, f := range later {
			known := slices.ContainsFunc(earlier, func(e finding.Finding) bool { return e.ID == f.ID && e.Status == f.Status })
			// Helm 3 has no way round erasing the entry once, and that is rightly on record.
			expected := f.Status == finding.Healed && slices.ContainsFunc(earlier, func(e finding.Finding) bool {
				return e.ID == f.ID || m.helm == "3" && e.Path == f.Path && f.Cause == "duplicate-delete"
			})
			if f.Severity.AtLeast(finding.Warning) && (f.Status == finding.Open || !known && !expected) {
				s.Errorf("after the repair: %s, %s, %s: %s", f.Severity, f.Status, f.Path, f.Message)
			}
		}
		for _, e := range earlier {
			healed := slices.ContainsFunc(later, func(f finding.Finding) bool { return f.Path == e.Path && f.Status == finding.Healed })
			if e.Status == finding.Open && e.Severity.AtLeast(finding.Warning) && !healed && view != lab.Compacted {
				s.Errorf("not shown as healed: %s", e.Message)
			}
		}
	})
}

func (s site) record(name string) lab.Recording {
	s.Helper()
	dir := filepath.Join(s.evidence, name)
	s.must(os.Mkdir(dir, 0o700))
	return s.cluster.Record(s, dir)
}

func (s site) scan(files []string) []finding.Finding {
	return lab.Scan(s, append([]string{"-n", s.namespace}, files...)...)
}

func (s site) script(files []string, which ...string) string {
	return lab.Run(s, slices.Concat([]string{"repair"}, which, files)...)
}

func (m mishap) repair(s site, files []string) {
	findings := s.scan(files)
	i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Cause == m.kind || f.Rule == m.kind })
	if i < 0 {
		s.Fatalf("no %s among %+v", m.kind, findings)
	}
	which, chart := []string{"--all", "-n", s.namespace}, ""
	if len(findings) == 1 {
		which = []string{findings[i].ID}
	}
	if m.helm != "" {
		chart = s.chart(m.corrected)
	}
	script := s.script(files, which...)
	s.Logf("%.3000s", script)
	if out, err := s.shell(script, m.helm, chart); err != nil {
		s.Fatalf("%v: %.2000s", err, out)
	}
	if !m.bySource {
		s.expect("after the repair", m.right)
	}
	switch {
	case m.again != nil:
		m.again(s)
	case m.helm != "":
		s.release(m.helm, m.corrected)
	default:
		s.apply(m.corrected)
	}
	s.expect("after the corrected source", m.right)
}
