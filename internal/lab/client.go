package lab

import (
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
)

// A Client acts on a cluster as one user. It is a value: In and WithEnv return a changed copy.
type Client struct {
	User      string
	Namespace string // that kubectl and Helm work in

	t       testing.TB
	cluster *Cluster
	env     []string
}

// As returns a client in the namespace default, whose failures fail t.
func (c *Cluster) As(t testing.TB, user string) Client {
	return Client{User: user, Namespace: "default", t: t, cluster: c}
}

// In returns the client in another namespace.
func (c Client) In(namespace string) Client {
	c.Namespace = namespace
	return c
}

// WithEnv returns the client with these NAME=value variables for its programs, such as KUBE_EDITOR.
func (c Client) WithEnv(variables ...string) Client {
	c.env = variables
	return c
}

// Kubectl runs the cluster's own version of kubectl, which has to succeed, and returns its stdout.
func (c Client) Kubectl(stdin string, args ...string) string {
	c.t.Helper()
	out, err := Persist(func() (string, error) { return c.TryKubectl(stdin, args...) })
	must(c.t, err)
	return out
}

// TryKubectl is Kubectl for a command that may fail.
func (c Client) TryKubectl(stdin string, args ...string) (string, error) {
	c.t.Helper()
	cmd := c.command(Kubernetes("kubectl", c.cluster.version), args)
	cmd.Stdin = strings.NewReader(stdin)
	return output(cmd)
}

// Helm runs Helm3 or Helm4, which has to succeed, and returns its stdout.
func (c Client) Helm(helm Program, args ...string) string {
	c.t.Helper()
	out, err := Persist(func() (string, error) { return output(c.command(helm, args)) })
	must(c.t, err)
	return out
}

// Persist repeats a command while another writer gets in between its read and its write,
// as a controller can at any time with kubectl replace or helm --force.
func Persist(command func() (string, error)) (out string, err error) {
	for range 20 {
		if out, err = command(); err == nil || !strings.Contains(err.Error(), "the object has been modified") {
			break
		}
	}
	return out, err
}

// Kustomize returns the manifests that kustomize builds from a folder.
func (c Client) Kustomize(dir string) string {
	c.t.Helper()
	out, err := output(command(c.t, c.cluster.dir, Kustomize.Path(c.t), "build", dir))
	must(c.t, err)
	return out
}

func (c Client) command(p Program, args []string) *exec.Cmd {
	c.t.Helper()
	cmd := command(c.t, c.cluster.dir, p.Path(c.t), append([]string{"--namespace=" + c.Namespace}, args...)...)
	cmd.Env = append(append(cmd.Env, "KUBECONFIG="+c.cluster.Kubeconfig(c.User)), c.env...)
	return cmd
}

// A MediaType is the type of a request's body.
type MediaType string

// The media types of an object and of each kind of patch.
const (
	JSON           MediaType = "application/json"
	JSONPatch      MediaType = "application/json-patch+json"
	MergePatch     MediaType = "application/merge-patch+json"
	StrategicPatch MediaType = "application/strategic-merge-patch+json"
	ApplyPatch     MediaType = "application/apply-patch+yaml" // send JSON: the server does not log the outcome of YAML
)

// A Response is the API server's answer to one request.
type Response struct {
	Status  int
	Body    []byte
	AuditID string
}

// OK reports whether the request succeeded.
func (r Response) OK() bool { return r.Status < http.StatusMultipleChoices }

// Request sends one request, which has to succeed.
func (c Client) Request(method, path string, media MediaType, body string) Response {
	c.t.Helper()
	response := c.TryRequest(method, path, media, body)
	if !response.OK() {
		c.t.Fatalf("%s %s: %s", method, path, response.Body)
	}
	return response
}

// TryRequest sends one request, which the server may refuse.
func (c Client) TryRequest(method, path string, media MediaType, body string) Response {
	c.t.Helper()
	response, err := c.send(method, path, media, body)
	must(c.t, err)
	return response
}

// Get reads the object or list at an API path into a value.
func (c Client) Get(path string, into any) {
	c.t.Helper()
	must(c.t, json.Unmarshal(c.Request(http.MethodGet, path, JSON, "").Body, into))
}

func (c Client) send(method, path string, media MediaType, body string) (Response, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.cluster.URL+path, strings.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.cluster.token+c.User)
	request.Header.Set("Content-Type", string(media))
	// The server names a field manager after the user agent, so give each user their own.
	request.Header.Set("User-Agent", strings.ReplaceAll(c.User, ":", "-")+"-client/1.0")
	response, err := c.cluster.http.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, answer, response.Header.Get("Audit-Id")}, err
}
