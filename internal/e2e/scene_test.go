//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

const (
	podPath = "spec.template.spec"
	appPath = podPath + ".containers[name=app]"
	envPath = appPath + ".env"
)

// A scene is a cluster on which a test stages incidents one by one, and the facts of them.
type scene struct {
	*lab.Cluster
	t     *testing.T
	facts []fact
}

func newScene(t *testing.T, o lab.Options) *scene {
	t.Helper()
	return &scene{Cluster: lab.Start(t, o), t: t}
}

func (s *scene) as(user string) lab.Client { return s.As(s.t, user) }

func (s *scene) verify() lab.Recording {
	s.t.Helper()
	return verify(s.t, s.Cluster, s.facts...)
}

// A write is what one user did to one object of the namespace default.
type write struct {
	culprit
	scene      *scene
	kind, name string
	refused    bool
}

// watch returns the last write to an object that act makes as a user.
func (s *scene) watch(user string, o object, act func(lab.Client)) write {
	s.t.Helper()
	client, name := s.as(user), text(o, "metadata", "name")
	for _, event := range slices.Backward(client.Writes(func() { act(client) })) {
		if event.ObjectRef.Name == name {
			return write{culprit{user, string(event.AuditID)}, s, text(o, "kind"), name, event.ResponseStatus.Code >= http.StatusMultipleChoices}
		}
	}
	s.t.Fatalf("%s wrote nothing to %s", user, name)
	return write{}
}

// try gives a manifest to kubectl, and waits for the controllers if the server accepts it.
func (s *scene) try(user string, manifest object, args ...string) write {
	s.t.Helper()
	w := s.watch(user, manifest, func(client lab.Client) {
		if _, err := client.TryKubectl(encode(manifest), append(args, "--validate=false", "-f", "-")...); err != nil {
			s.t.Log(err)
		}
	})
	settle(s.t, s.as(lab.Admin))
	return w
}

// kubectl is try for a write that has to be accepted.
func (s *scene) kubectl(user string, manifest object, args ...string) write {
	s.t.Helper()
	w := s.try(user, manifest, args...)
	if w.refused {
		s.t.Fatalf("the server refused %s", w.name)
	}
	return w
}

func (s *scene) apply(user string, manifest object) write {
	s.t.Helper()
	return s.kubectl(user, manifest, "apply")
}

// shows requires a JSONPath of the stored object to read as given, so that no fact rests on an assumption.
func (w write) shows(jsonPath, want string) write {
	w.scene.t.Helper()
	if got := w.scene.as(lab.Admin).Kubectl("", "get", w.kind, w.name, "-o", "jsonpath={"+jsonPath+"}"); got != want {
		w.scene.t.Fatalf("%s of %s is %q, want %q", jsonPath, w.name, got, want)
	}
	return w
}

// wasRefused requires that the server refused the write.
func (w write) wasRefused() write {
	w.scene.t.Helper()
	if !w.refused {
		w.scene.t.Fatalf("the server accepted %s", w.name)
	}
	return w
}

// caused notes a loss or a refusal that the write is to blame for.
func (w write) caused(rule, path string, views []lab.View, keys ...string) write {
	w.scene.facts = append(w.scene.facts, fact{
		Rule: rule, Kind: w.kind, Namespace: "default", Name: w.name, Path: path, Keys: keys, culprit: w.culprit, Must: views,
	})
	return w
}

// left notes a latent fault.
func (w write) left(rule, path string, views []lab.View, keys ...string) {
	w.culprit = culprit{}
	w.caused(rule, path, views, keys...)
}

// via adds to the latest fact what dropped the data, and the views that show it.
func (w write) via(what string, views []lab.View) {
	latest := &w.scene.facts[len(w.scene.facts)-1]
	latest.Via, latest.ViaIn = what, views
}

// workload returns a Deployment, StatefulSet or ReplicaSet with one container, app.
// The other arguments are more fields, as YAML, for the container and for the pod.
func workload(kind, name, container, pod string) object {
	spec := overlay(object{"containers": []object{parse("{name: app, image: app, %s}", container)}}, parse("{%s}", pod))
	return parse(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s},
		spec: {replicas: 0, selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: %s}}}`, kind, name, encode(spec))
}

func deployment(name, container string) object { return workload("Deployment", name, container, "") }

// env returns a container's env field, with these names.
func env(names ...string) string {
	var list []object
	for _, name := range names {
		list = append(list, object{"name": name, "value": "on"})
	}
	return "env: " + encode(list)
}

const envNames = ".spec.template.spec.containers[0].env[*].name"

// dedupe tidies a manifest that had the variable twice beside PORT, and so erases it.
func (s *scene) dedupe(user string, tidy object, variable string, views []lab.View) {
	s.t.Helper()
	w := s.apply(user, tidy).shows(envNames, "PORT")
	w.left(duplicateKey, envPath, nil, "name="+variable)
	w.caused(entryErased, envPath, views, "name="+variable)
}

// definition returns a CRD of the group lab.example. Its last version is the stored one.
func definition(kind string, versions ...object) object {
	versions[len(versions)-1]["storage"] = true
	return parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %ss.lab.example},
		spec: {group: lab.example, scope: Namespaced, names: {kind: %s, plural: %[1]ss}, versions: %[3]s}}`, strings.ToLower(kind), kind, encode(versions))
}

// version returns a version of a CRD whose spec has these properties.
func version(name, properties string) object {
	return parse(`{name: %s, served: true, storage: false,
		schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}`, name, properties)
}

func (s *scene) define(crd object) { define(s.as(lab.Admin), encode(crd), "-") }

func custom(kind, name, spec string) object {
	return parse(`{apiVersion: lab.example/v1, kind: %s, metadata: {name: %s}, spec: {%s}}`, kind, name, spec)
}

// folder returns a new folder that holds these objects, by file name.
func (s *scene) folder(files map[string]object) string {
	s.t.Helper()
	dir := s.t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(s.t, os.WriteFile(path, fmt.Appendln(nil, encode(content)), 0o600))
	}
	return dir
}
