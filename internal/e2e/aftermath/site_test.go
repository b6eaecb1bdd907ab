//go:build e2e

package aftermath

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// A site is one namespace of a cluster, in which one object, always named web, comes to harm.
type site struct {
	*testing.T
	cluster   *lab.Cluster
	version   string
	namespace string
	evidence  string // the folder for recordings
}

func start(t *testing.T, version string) site {
	return site{t, lab.Start(t, lab.Options{Version: version, Controllers: lab.WorkloadControllers}), version, "default", lab.EvidenceDir(t)}
}

func (s site) in(t *testing.T, namespace string) site {
	s.T, s.namespace = t, namespace
	return s
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) as(user string) lab.Client { return s.cluster.As(s.T, user).In(s.namespace) }

func (s site) create() {
	s.as(lab.Admin).Request(http.MethodPost, "/api/v1/namespaces", lab.JSON, `{"metadata":{"name":"`+s.namespace+`"}}`)
}

// url returns the API path of the site's object of a resource.
func (s site) url(resource string) string {
	prefix := "/apis/lab.example/v1"
	switch resource {
	case "deployments", "statefulsets":
		prefix = "/apis/apps/v1"
	case "services", "serviceaccounts", "configmaps":
		prefix = "/api/v1"
	}
	return prefix + "/namespaces/" + s.namespace + "/" + resource + "/web"
}

func (s site) kubectl(manifest string, args ...string) {
	s.Helper()
	s.as(lab.Alice).Kubectl(manifest, append(args, "--validate=false", "-f", "-")...)
	s.settle()
}

func (s site) apply(manifests ...string) {
	s.Helper()
	for _, manifest := range manifests {
		s.kubectl(manifest, "apply")
	}
}

func (s site) patch(user, resource string, media lab.MediaType, body string) {
	s.Helper()
	s.as(user).Request(http.MethodPatch, s.url(resource), media, s.json(body))
}

// serverApply sends a manifest by server-side apply, under a field manager with the user's name.
func (s site) serverApply(user, resource, manifest string) lab.Response {
	return s.as(user).TryRequest(http.MethodPatch, s.url(resource)+"?force=true&fieldManager="+user, lab.ApplyPatch, s.json(manifest))
}

func (s site) json(text string) string {
	s.Helper()
	out, err := yaml.YAMLToJSON([]byte(text))
	s.must(err)
	return string(out)
}

// settle waits for the controllers, whose copies of a template are all that a compacted snapshot keeps of its past.
func (s site) settle() {
	for _, resource := range []string{"deployments", "statefulsets"} {
		lab.Await(s.T, "the controllers", func() bool {
			var object struct {
				Metadata struct{ Generation int64 }
				Status   struct{ ObservedGeneration int64 }
			}
			response := s.as(lab.Admin).TryRequest(http.MethodGet, s.url(resource), lab.JSON, "")
			return !response.OK() || json.Unmarshal(response.Body, &object) == nil && object.Metadata.Generation == object.Status.ObservedGeneration
		})
	}
}

func (s site) chart(manifest string) string {
	dir := s.TempDir()
	s.must(os.Mkdir(filepath.Join(dir, "templates"), 0o700))
	s.must(os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: web, version: 1.0.0}"), 0o600))
	s.must(os.WriteFile(filepath.Join(dir, "templates", "web.yaml"), []byte(manifest), 0o600))
	return dir
}

// release installs or upgrades the release web, by client-side apply unless it has since gone over to the server's.
func (s site) release(helm string, manifests ...string) {
	s.Helper()
	for _, manifest := range manifests {
		args := []string{"upgrade", "--install", "--disable-openapi-validation", "web", s.chart(manifest)}
		if helm == "4" && !s.as(lab.Admin).TryRequest(http.MethodGet, "/api/v1/namespaces/"+s.namespace+"/secrets/sh.helm.release.v1.web.v1", lab.JSON, "").OK() {
			args = append(args, "--server-side=false")
		}
		s.as(lab.Deployer).Helm(helms[helm], args...)
		s.settle()
	}
}

var helms = map[string]lab.Program{"3": lab.Helm3, "4": lab.Helm4}

// shell runs a script in an empty folder, with nothing but the lab's own kubectl and Helm, and returns all that it printed.
func (s site) shell(script, helm, chart string) (string, error) {
	s.Helper()
	home, work := s.TempDir(), s.TempDir()
	s.must(os.Symlink(lab.Kubernetes("kubectl", s.version).Path(s), filepath.Join(home, "kubectl")))
	s.must(os.Symlink(lab.Lacuna(s), filepath.Join(home, "lacuna")))
	if helm != "" {
		s.must(os.Symlink(helms[helm].Path(s), filepath.Join(home, "helm")))
	}
	s.must(os.WriteFile(filepath.Join(home, "repair.sh"), []byte(script), 0o600))
	cmd := exec.CommandContext(s.Context(), "/bin/sh", filepath.Join(home, "repair.sh"))
	cmd.Dir, cmd.Env = work, []string{"HOME=" + home, "PATH=" + home, "KUBECONFIG=" + s.cluster.Kubeconfig(lab.Admin)}
	if chart != "" {
		cmd.Env = append(cmd.Env, "CHART_web_IN_"+strings.ReplaceAll(s.namespace, "-", "_")+"="+chart)
	}
	out, err := cmd.CombinedOutput()
	if made, _ := os.ReadDir(work); len(made) > 0 {
		s.Fatalf("text from the evidence ran as a command, and made %s", made[0].Name())
	}
	return string(out), err
}

// A state is what an object should hold at a path such as spec/ports/0, as YAML, or "" for nothing.
// Members that it does not name may be there too; entries may not.
type state struct{ resource, path, want string }

func (s site) expect(when string, st state) {
	s.Helper()
	var got, want any
	s.as(lab.Admin).Get(s.url(st.resource), &got)
	present := true
	for name := range strings.SplitSeq(st.path, "/") {
		if i, err := strconv.Atoi(name); err == nil {
			got = got.([]any)[i]
		} else {
			object, _ := got.(map[string]any)
			got, present = object[name]
		}
	}
	s.must(yaml.Unmarshal([]byte(st.want), &want))
	if present != (st.want != "") || !covers(got, want) {
		s.Fatalf("%s, %s is %.600s (present: %t), want %.600s", when, st.path, fmt.Sprint(got), present, st.want)
	}
}

func covers(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for name, value := range want {
			ok = ok && covers(object[name], value)
		}
		return ok
	case []any:
		list, _ := got.([]any)
		return slices.EqualFunc(list, want, covers)
	}
	return got == want
}

const (
	podPath = "spec/template/spec"
	appPath = podPath + "/containers/0"
)

func workload(kind, container, pod string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: %s
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: app
        %s
      %s
`, kind, container, pod)
}

func withEnv(list string) string { return workload("Deployment", "env: "+list, "") }
func withPod(pod string) string  { return workload("Deployment", "", pod) }
func envIs(list string) state    { return state{"deployments", appPath + "/env", list} }

func manifest(apiVersion, kind, rest string) string {
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {name: web}\n" + rest + "\n"
}

func custom(kind, spec string) string {
	return manifest("lab.example/v1", kind, "spec: {class: edge, "+spec+"}")
}

// define installs a CRD. Each version is a name and then the properties of its spec; the last is stored.
func (s site) define(kind string, versions ...string) {
	s.Helper()
	var list []string
	for i := 0; i < len(versions); i += 2 {
		list = append(list, fmt.Sprintf(`{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object,
  properties: {spec: {type: object, properties: {class: {type: string}, %s}}}}}}`, versions[i], i+2 == len(versions), versions[i+1]))
	}
	s.as(lab.Admin).Kubectl(fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.lab.example}
spec: {group: lab.example, scope: Namespaced, names: {kind: %[2]s, plural: %[1]ss, shortNames: [%[1]s1]}, versions: [%[3]s]}
`, strings.ToLower(kind), kind, strings.Join(list, ", ")), "apply", "--validate=false", "-f", "-")
	lab.Await(s.T, "the CRD", func() bool {
		return s.as(lab.Admin).TryRequest(http.MethodGet, "/apis/lab.example/v1/"+strings.ToLower(kind)+"s", lab.JSON, "").OK() &&
			strings.Contains(string(s.as(lab.Admin).TryRequest(http.MethodGet, "/apis/lab.example/v1", lab.JSON, "").Body), kind)
	})
}
