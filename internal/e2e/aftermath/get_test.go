//go:build e2e

package aftermath

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

const password = "correct-horse-battery"

// A resource is one entry of the server's discovery.
type resource struct {
	Name, SingularName, Kind string
	ShortNames, Verbs        []string
	group, prefix            string
}

func (r resource) fullName() string { return strings.TrimSuffix(r.Name+"."+r.group, ".") }

func (s site) discover() (all []resource) {
	var apis struct {
		Groups []struct {
			Name             string
			PreferredVersion struct{ GroupVersion string }
		}
	}
	s.as(lab.Admin).Get("/apis", &apis)
	prefixes := map[string]string{"": "/api/v1"}
	for _, group := range apis.Groups {
		prefixes[group.Name] = "/apis/" + group.PreferredVersion.GroupVersion
	}
	for group, prefix := range prefixes {
		var list struct{ Resources []resource }
		s.as(lab.Admin).Get(prefix, &list)
		for _, r := range list.Resources {
			if r.group, r.prefix = group, prefix; slices.Contains(r.Verbs, "watch") { // only what is stored can be watched
				all = append(all, r)
			}
		}
	}
	return all
}

// populate makes, changes, deletes and makes again objects of many kinds.
func (s site) populate() {
	s.define("Block", "v1", blockSpec)
	objects := func(value string) string {
		pod := "template: {metadata: {labels: {app: job}}, spec: {restartPolicy: Never, containers: [{name: app, image: app, resources: {limits: {cpu: 0.5, memory: 1Gi}}}]}}"
		return strings.ReplaceAll(strings.Join([]string{
			strings.Replace(withEnv("[{name: A, value: "+value+"}]"), "replicas: 0", "replicas: 2", 1),
			workload("StatefulSet", "readinessProbe: {httpGet: {port: http}}", "hostname: "+value),
			service("[{name: a, port: 80, targetPort: http}, {name: " + value + ", port: 81}]"),
			account("automountServiceAccountToken: false"),
			custom("Block", "slots: [1, null], routes: [{name: "+value+"}]"),
			manifest("v1", "ConfigMap", `data: {a: "<`+value+`>\e[0m\n"}`+"\nbinaryData: {b: AAEC}"),
			manifest("v1", "Secret", "stringData: {password: "+password+"}"),
			manifest("v1", "PersistentVolumeClaim", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1.5Gi}}}"),
			manifest("v1", "ResourceQuota", "spec: {hard: {count/widgets.none.example: 5}}"),
			manifest("v1", "Node", "spec: {taints: [{key: "+value+", effect: NoSchedule}]}"),
			manifest("batch/v1", "Job", "spec: {"+pod+"}"),
			manifest("batch/v1", "CronJob", "spec: {schedule: '@daily', jobTemplate: {spec: {"+pod+"}}}"),
			manifest("autoscaling/v2", "HorizontalPodAutoscaler", "spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}"),
			manifest("policy/v1", "PodDisruptionBudget", "spec: {minAvailable: 50%, selector: {}}"),
			manifest("networking.k8s.io/v1", "Ingress", "spec: {defaultBackend: {service: {name: "+value+", port: {number: 80}}}}"),
			manifest("networking.k8s.io/v1", "NetworkPolicy", "spec: {podSelector: {}, ingress: [{}]}"),
			manifest("rbac.authorization.k8s.io/v1", "Role", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"),
			manifest("storage.k8s.io/v1", "StorageClass", "provisioner: none.example/disk"),
			manifest("coordination.k8s.io/v1", "Lease", "spec: {renewTime: '2026-01-01T00:00:00.123456Z'}"),
		}, "---\n"), "metadata: {name: web}", "metadata: {name: web, labels: {round: "+value+"}}")
	}
	s.apply(objects("one"), objects("two"))
	s.as(lab.Bob).Kubectl("", "scale", "deployment/web", "--replicas=1")
	s.as(lab.Bob).Kubectl("", "delete", "deployment,service,configmap,secret,block,role", "web")
	s.apply(objects("three"))
	s.kubectl(manifest("events.k8s.io/v1", "Event", "eventTime: '2026-01-01T00:00:00.000000Z'\ntype: Normal\naction: Test\nreason: Test\n"+
		"reportingController: lab.example/test\nreportingInstance: one\nregarding: {kind: Pod, namespace: default, name: web}"), "create")
	s.as(lab.Bob).Request(http.MethodDelete, "/apis/lab.example/v1/namespaces/default/blocks", lab.JSON, "")
}

type objects map[string]map[string]any // by namespace and name

func (o objects) add(object map[string]any) {
	metadata := object["metadata"].(map[string]any)
	o[fmt.Sprint(metadata["namespace"], "/", metadata["name"])] = object
}

// listAt asks the server itself for a resource's objects at a revision.
func (s site) listAt(r resource, revision int64) objects {
	var list struct {
		APIVersion string
		Items      []map[string]any
	}
	s.as(lab.Admin).Get(fmt.Sprintf("%s/%s?resourceVersionMatch=Exact&resourceVersion=%d", r.prefix, r.Name, revision), &list)
	found := objects{}
	for _, item := range list.Items {
		item["apiVersion"], item["kind"] = list.APIVersion, r.Kind
		found.add(item)
	}
	return found
}

func (s site) open(files ...string) *scanner.Scanner {
	evidence, err := scanner.Open(s.Context(), files, scanner.Options{})
	s.must(err)
	s.Cleanup(func() { s.must(evidence.Close()) })
	return evidence
}

func TestGet(t *testing.T) {
	s := start(t, lab.Latest)
	s.populate()
	var moments []time.Time // between three versions of one object
	for round := range 3 {
		s.patch(lab.Bob, "configmaps", lab.MergePatch, fmt.Sprintf("data: {round: r%d}", round))
		time.Sleep(1100 * time.Millisecond) // managedFields has whole seconds
		moments = append(moments, time.Now())
		time.Sleep(1100 * time.Millisecond)
	}
	snapshot, log := s.evidence+"/history.db", s.evidence+"/audit.log"
	s.cluster.Snapshot(s, snapshot)
	s.must(os.Link(s.cluster.AuditLog, log))
	resources := s.discover()

	t.Run("revisions", func(t *testing.T) { s.in(t, "default").compareRevisions(resources, snapshot, log) })
	t.Run("times", func(t *testing.T) {
		for round, moment := range moments {
			for _, files := range [][]string{{snapshot}, {log}, {snapshot, log}} {
				out := lab.Run(t, append([]string{"get", "cm/web", "-o", "yaml", "--at", moment.Format(time.RFC3339Nano)}, files...)...)
				if !strings.Contains(out, fmt.Sprintf("round: r%d", round)) {
					t.Errorf("round %d from %v:\n%s", round, files, out)
				}
			}
		}
	})
	t.Run("names", func(t *testing.T) {
		evidence := s.in(t, "default").open(snapshot)
		for _, r := range resources {
			want, _, err := evidence.Objects(t.Context(), scanner.ObjectQuery{Filter: scanner.Filter{Kinds: []string{r.fullName()}}})
			if err != nil {
				t.Error(err)
			}
			for _, name := range append(r.ShortNames, r.Name, r.SingularName, r.Kind) {
				got, _, err := evidence.Objects(t.Context(), scanner.ObjectQuery{Filter: scanner.Filter{Kinds: []string{name}}})
				if err != nil || !cmp.Equal(got, want) {
					t.Errorf("%s is not %s: %v", name, r.fullName(), err)
				}
			}
		}
	})
	t.Run("secrets", func(t *testing.T) {
		for _, file := range []string{snapshot, log} {
			for _, args := range [][]string{{"get", "secrets", "-o", "yaml", "--show-managed-fields"}, {"history", "secret/web", "--diff"}, {"replay", "--all"}} {
				if out := lab.Run(t, append(args, file)...); strings.Contains(out, password) || strings.Contains(out, base64.StdEncoding.EncodeToString([]byte(password))) {
					t.Errorf("%v shows the password", args)
				}
			}
			if out := lab.Run(t, "get", "secret/web", "-o", "json", "--show-values", file); !strings.Contains(out, password) {
				t.Errorf("--show-values hides the password:\n%s", out)
			}
		}
	})
}

// compareRevisions lists each resource at every revision that changed it, and at the one before.
// A snapshot has to agree in full. A log has no revision for most deletions, so it may differ where it says that it is in doubt.
func (s site) compareRevisions(resources []resource, snapshot, log string) {
	views := map[string]*scanner.Scanner{"snapshot": s.open(snapshot), "log": s.open(log), "both": s.open(snapshot, log)}
	compared, doubted := 0, 0
	for _, r := range resources {
		filter, revisions := scanner.Filter{Kinds: []string{r.fullName()}}, map[int64]bool{}
		var mutex sync.Mutex
		s.must(views["snapshot"].Changes(s.Context(), scanner.ChangeQuery{Filter: filter, Routine: true}, func(changes []report.Change) error {
			mutex.Lock()
			defer mutex.Unlock()
			for _, c := range changes {
				revisions[c.Revision], revisions[c.Revision-1] = true, true
			}
			return nil
		}))
		if r.group == "events.k8s.io" { // another view of the core group's Events
			continue
		}
		for _, revision := range slices.Sorted(maps.Keys(revisions)) {
			served := s.listAt(r, revision)
			for view, evidence := range views {
				query := scanner.ObjectQuery{Filter: filter, At: timeline.Moment{Revision: revision}, Content: true, ManagedFields: true, Reveal: report.AllValues}
				versions, _, err := evidence.Objects(s.Context(), query)
				s.must(err)
				got, want := objects{}, maps.Clone(served)
				for _, version := range versions {
					var object map[string]any
					s.must(json.Unmarshal(version.Content, &object))
					unsure := version.Doubtful || version.Replayed
					// A log holds an Event in the form of the API that wrote it, and only a server converts.
					if one := (objects{}); view == "log" && (unsure || object["apiVersion"] == "events.k8s.io/v1") {
						one.add(object)
						maps.DeleteFunc(want, func(name string, _ map[string]any) bool { return one[name] != nil })
						if unsure {
							doubted++
						}
						continue
					}
					if status, _ := object["status"].(map[string]any); r.Kind == "PersistentVolumeClaim" && len(status) == 0 {
						status["phase"] = "Pending" // a default that is not stored, and that the server fills in as it reads
					}
					got.add(object)
				}
				if compared += len(want); !reflect.DeepEqual(want, got) {
					s.Errorf("%s at %d from the %s (-served +got):\n%.1500s", r.fullName(), revision, view, cmp.Diff(want, got))
				}
			}
		}
	}
	s.Logf("%d resources, %d objects compared, %d in doubt", len(resources), compared, doubted)
	if compared < 10000 || doubted > compared/100 {
		s.Error("too few were compared")
	}
}
