//go:build e2e

package aftermath

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// awkward is text that a shell or a terminal would act on. If it ran, it would make a file in the script's empty folder.
const awkward = "it's \"$(: > a)\" `: > b` \n: > c\n\x1b[31m \\n %s <&> \u202e\u00a0\u0085\u2028 \U000E0001 \U0001F600 é"

func quoted(text string) string {
	out, _ := json.Marshal(text) // a string cannot fail
	return strings.NewReplacer("\u0085", `\u0085`).Replace(string(out))
}

func TestScripts(t *testing.T) {
	root := start(t, lab.Latest)
	root.define("Block", "v1", blockSpec)
	evidence := func(s site) lab.Recording { return s.record(s.namespace) }
	run := func(name string, test func(site)) {
		t.Run(name, func(t *testing.T) {
			s := root.in(t, name)
			s.create()
			test(s)
		})
	}
	succeeds := func(s site, script, helm, chart string) {
		s.Helper()
		if out, err := s.shell(script, helm, chart); err != nil {
			s.Fatalf("%v: %.2000s\n%.3000s", err, out, script)
		}
	}
	fails := func(s site, script, helm, chart, reason string) {
		s.Helper()
		if out, err := s.shell(script, helm, chart); err == nil || !strings.Contains(out, reason) {
			s.Fatalf("want a failure with %q, got %v: %s", reason, err, out)
		}
	}
	all := func(s site, files []string) string { return s.script(files, "--all", "-n", s.namespace) }

	run("changed", func(s site) {
		s.apply(withEnv(twins))
		recording := evidence(s)
		s.patch(lab.Bob, "deployments", lab.JSONPatch, "[{op: replace, path: /"+appPath+"/env/0/value, value: edited}]")
		for _, view := range everywhere {
			fails(s, all(s, recording.Files(view)), "", "", "invalid")
		}
		s.expect("after the refusals", envIs("[{value: edited}, {value: x}, {value: new}]"))
	})
	run("recreated", func(s site) {
		s.apply(withEnv(twins))
		recording := evidence(s)
		s.as(lab.Bob).Request(http.MethodDelete, s.url("deployments"), lab.JSON, "")
		s.apply(withEnv(twins))
		for _, view := range withSnapshot { // a log without responses has no UID
			fails(s, all(s, recording.Files(view)), "", "", "invalid")
		}
		s.expect("after the refusals", envIs(twins))
	})
	run("piped", func(s site) {
		list := "[{name: X, value: " + quoted(awkward) + "}, {name: DB, value: new}]"
		s.apply(withEnv("[{name: DB, value: old}, " + list[1:]))
		log := evidence(s).Files(lab.Audit)
		succeeds(s, "lacuna repair -o json "+s.scan(log)[0].ID+" "+shellescape.Quote(log[0])+
			" | kubectl patch deployment/web --namespace=piped --type=json --patch-file=/dev/stdin", "", "")
		s.apply(withEnv(list))
		s.expect("after the corrected source", envIs(list))
	})
	run("awkward-values", func(s site) {
		entry := "{name: " + quoted("$(: > d)'`: > e`") + ", value: " + quoted(awkward) + "}"
		list := "[{name: X, value: " + quoted(awkward) + "}, " + entry + "]"
		s.apply(withEnv("["+entry+", "+list[1:]), withEnv(list))
		script := all(s, evidence(s).Files(lab.Audit))
		for line := range strings.SplitSeq(script, "\n") {
			if finding.Printable(line) != line {
				s.Errorf("a terminal would act on %q", line)
			}
		}
		succeeds(s, script, "", "")
		s.expect("after the repair", envIs(list))
	})
	run("awkward-name", func(s site) {
		const name, rule = "-it's $(: > a) `: > b`\n: > c\n\x1b[31m,x", "{apiGroups: [%[1]s], verbs: [%[1]s], resources: [%[1]s]}"
		roles := "/apis/rbac.authorization.k8s.io/v1/namespaces/" + s.namespace + "/roles"
		s.as(lab.Alice).Request(http.MethodPost, roles, lab.JSON, s.json("{metadata: {name: "+quoted(name)+"}, rules: ["+fmt.Sprintf(rule, "pods")+"]}"))
		s.as(lab.Bob).Request(http.MethodPatch, roles+"/"+url.PathEscape(name), lab.JSONPatch, s.json("[{op: add, path: /rules, value: ["+fmt.Sprintf(rule, "nodes")+"]}]"))
		succeeds(s, s.script(evidence(s).Files(lab.Audit), "--all", "--severity=info", "-n", s.namespace), "", "")
		var role struct {
			Rules []struct{ Resources []string }
		}
		if s.as(lab.Admin).Get(roles+"/"+url.PathEscape(name), &role); len(role.Rules) != 2 || !slices.Equal(role.Rules[0].Resources, []string{"pods"}) {
			s.Errorf("the rules are %v", role.Rules)
		}
	})
	run("large", func(s site) {
		list := "[{name: X, value: " + strings.Repeat("x", 200<<10) + "}, {name: DB, value: new}]"
		s.apply(withEnv("[{name: DB, value: old}, " + list[1:]))
		succeeds(s, all(s, evidence(s).Files(lab.Compacted)), "", "")
		s.apply(withEnv(list))
		s.expect("after the corrected source", envIs(list))
	})
	run("stops", func(s site) {
		s.release("3", withEnv(twins))
		script := all(s, evidence(s).Files(lab.Audit))
		fails(s, script, "3", "", "set it to the corrected chart")
		s.expect("with no chart", state{"deployments", "spec/paused", ""})

		// The second upgrade fails, so resuming would roll out Pods that lack the entry.
		fails(s, script, "3", s.chart(`{{ if gt .Release.Revision 2 }}{{ fail "out of luck" }}{{ end }}`+"\n"+withEnv(tidy)), "out of luck")
		s.expect("after the failure", state{"deployments", "spec", "{paused: true, template: {spec: {containers: [{env: [{name: X}]}]}}}"})

		succeeds(s, script, "3", s.chart(withEnv(tidy)))
		s.expect("after a second run", state{"deployments", "spec", "{paused: null, template: {spec: {containers: [{env: " + tidy + "}]}}}"})
	})
	run("old-crd", func(s site) {
		s.apply(custom("Block", "limit: 10"))
		s.define("Block", "v1", sizeAndLimit)
		script := all(s, evidence(s).Files(lab.Audit))
		s.define("Block", "v1", size)
		lab.Await(s.T, "the older schema", func() bool {
			return !s.as(lab.Admin).TryRequest(http.MethodPatch, s.url("blocks")+"?dryRun=All&fieldValidation=Strict", lab.MergePatch, `{"spec":{"limit":1}}`).OK()
		})
		fails(s, script, "", "", "unknown field")
	})
}
