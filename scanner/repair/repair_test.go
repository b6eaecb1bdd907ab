package repair_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/repair"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plan returns the open findings in some evidence, and their repairs.
func plan(t *testing.T, path string) (*scanner.Scanner, []finding.Finding, []repair.Plan) {
	t.Helper()
	s, err := scanner.Open(t.Context(), []string{path}, scanner.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	r, err := s.Scan(t.Context(), scanner.Filter{Severity: finding.Warning}, report.NoValues)
	must(t, err)
	findings := slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return f.Status != finding.Open })
	repair.Order(findings)
	plans, err := s.Repairs(t.Context(), findings)
	must(t, err)
	return s, findings, plans
}

// logged returns an audit log in which a Deployment is created.
func logged(t *testing.T, object string) string {
	const event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"a1","stage":"ResponseComplete",` +
		`"requestURI":"/apis/apps/v1/namespaces/shop/deployments","verb":"create","user":{"username":"alice"},` +
		`"objectRef":{"resource":"deployments","namespace":"shop","name":"web","apiGroup":"apps","apiVersion":"v1"},"responseStatus":{"code":201},` +
		`"responseObject":%s,"requestReceivedTimestamp":"2026-03-01T02:00:00.000000Z","stageTimestamp":"2026-03-01T02:00:00.010000Z"}` + "\n"
	path := filepath.Join(t.TempDir(), "audit.log")
	must(t, os.WriteFile(path, fmt.Appendf(nil, event, object), 0o600))
	return path
}

func apply(patch []byte, object string) (string, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return "", err
	}
	result, err := operations.Apply([]byte(object))
	return string(result), err
}

// deployment returns an object as kubectl apply leaves it, with its record of the manifest.
func deployment(pod string) string {
	const shape = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{%s"name":"web","namespace":"shop"},"spec":{"template":{"spec":%s}}}`
	record, _ := json.Marshal(fmt.Sprintf(shape, "", pod) + "\n")
	return fmt.Sprintf(shape, `"uid":"u1","resourceVersion":"5","annotations":{"kubectl.kubernetes.io/last-applied-configuration":`+string(record)+"},", pod)
}

func env(list string) string { return `{"containers":[{"name":"app","env":` + list + `}]}` }

func TestDuplicatesLeaveTheObjectAndItsRecord(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"the last wins": {env(`[{"name":"A","value":"1"},{"name":"X"},{"name":"A","value":"2"}]`), env(`[{"name":"X"},{"name":"A","value":"2"}]`)},
		"two keys":      {env(`[{"name":"A"},{"name":"B"},{"name":"A"},{"name":"B"},{"name":"A"}]`), env(`[{"name":"B"},{"name":"A"}]`)},
		"later readers": {env(`[{"name":"A"},{"name":"A"},{"name":"X","value":"$(A)"}]`), env(`[{"name":"A"},{"name":"X","value":"$(A)"}]`)},
		"aliases add up": {`{"hostAliases":[{"ip":"10.0.0.1","hostnames":["a"]},{"ip":"10.0.0.1","hostnames":["b"]}]}`,
			`{"hostAliases":[{"ip":"10.0.0.1","hostnames":["a","b"]}]}`},
		"two lists": {`{"imagePullSecrets":[{"name":"r"},{"name":"r"},{}],"containers":[{"name":"app","env":[{"name":"A"},{"name":"A"}]}]}`,
			`{"imagePullSecrets":[{"name":"r"}],"containers":[{"name":"app","env":[{"name":"A"}]}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			object := deployment(c.before)
			_, _, plans := plan(t, logged(t, object))
			patch := repair.Combined(plans)
			got, err := apply(patch, object)
			if must(t, err); !jsonpatch.Equal([]byte(got), []byte(deployment(c.after))) {
				t.Errorf("got  %s\nwant %s", got, deployment(c.after))
			}
			for _, other := range []string{got, strings.Replace(object, `"u1"`, `"u2"`, 1)} {
				if _, err := apply(patch, other); err == nil {
					t.Errorf("the patch took %s", other)
				}
			}
		})
	}
}

func TestNoPatchChangesWhatAReferenceMeans(t *testing.T) {
	for _, list := range []string{
		`[{"name":"A","value":"1"},{"name":"A","value":"$(A) 2"}]`,
		`[{"name":"A","value":"1"},{"name":"X","value":"$(A)"},{"name":"A","value":"2"}]`,
	} {
		if _, _, plans := plan(t, logged(t, deployment(env(list)))); len(plans) != 1 || plans[0].Patch != nil {
			t.Errorf("%s: got %+v", list, plans)
		}
	}
}

// Each patch has to fit the object as the evidence, and the patches before it, leave it.
func TestRecordedPatchesApplyInOrder(t *testing.T) {
	paths, err := filepath.Glob("../../testdata/corpus/*/*.gz")
	must(t, err)
	applied := 0
	for _, path := range paths {
		s, findings, plans := plan(t, path)
		objects := map[finding.Object]string{}
		for i, f := range findings {
			if plans[i].Patch == nil {
				continue
			}
			if objects[f.Object] == "" {
				filter := scanner.Filter{Kinds: []string{f.Kind}, Namespace: f.Namespace, Name: f.Name}
				versions, _, err := s.Objects(t.Context(), scanner.ObjectQuery{Filter: filter, Content: true, Reveal: report.AllValues})
				must(t, err)
				objects[f.Object] = string(versions[0].Content)
			}
			if objects[f.Object], err = apply(plans[i].Patch, objects[f.Object]); err != nil {
				t.Errorf("%s: %s: %v", path, f.ID, err)
			}
			applied++
		}
	}
	if applied < 100 {
		t.Errorf("only %d patches", applied)
	}
}

func TestRestoredEntriesSuitTheServer(t *testing.T) {
	_, findings, plans := plan(t, "../../testdata/scenarios/repairs-1.34.3/audit.log.gz")
	patches := map[string]string{}
	for i, f := range findings {
		patches[f.Namespace] += string(plans[i].Patch)
	}
	if patch := patches["rp-svc-unnamed"]; !strings.Contains(patch, `"op":"add","path":"/spec/ports/0"`) || !strings.Contains(patch, `"name":"port-80"`) {
		t.Errorf("the lost port has to come first, with a name: %s", patch)
	}
	if patch := patches["rp-mount-and-volume"]; !strings.Contains(patch[:max(0, strings.Index(patch, "/volumeMounts"))], "/volumes") {
		t.Errorf("the volume has to come before its mount: %s", patch)
	}
}

func TestADuplicateThatAWebhookAddsGetsNoPatch(t *testing.T) {
	_, findings, plans := plan(t, "../../testdata/scenarios/webhooks-1.34.3/audit.log.gz")
	i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Namespace == "wh-dup-apply" })
	if !strings.HasPrefix(findings[i].Via, "webhook ") || plans[i].Patch != nil || !strings.Contains(plans[i].Steps[0].Text, findings[i].Via) {
		t.Errorf("got %+v, and %+v", findings[i], plans[i])
	}
}
