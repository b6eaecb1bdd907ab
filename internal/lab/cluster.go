package lab

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
)

// Latest is the Kubernetes version that a cluster runs by default.
const Latest = "1.34.3"

// The users of every cluster. Each may do anything.
const (
	Admin    = "admin"
	Alice    = "alice"
	Bob      = "bob"
	Deployer = "ci-deployer"
	Operator = "operator"
	Kubelet  = "system:node:worker"

	controllerManager = "system:kube-controller-manager"
	scheduler         = "system:kube-scheduler"
)

var users = []string{Admin, Alice, Bob, Deployer, Operator, Kubelet, controllerManager, scheduler}

// Controllers says which controllers run beside the API server.
type Controllers int

// The sets of controllers.
const (
	NoControllers Controllers = iota
	// WorkloadControllers make and collect ReplicaSets, ControllerRevisions and Pods.
	WorkloadControllers
	// AllControllers are the default ones, each under its own service account,
	// with the scheduler and the default admission plugins. They need Kubernetes 1.23 or later.
	AllControllers
)

// Options describe a cluster. The zero value is an API server of the Latest version.
type Options struct {
	Version        string
	Controllers    Controllers
	APIServerFlags []string
}

// A Cluster is etcd, kube-apiserver and perhaps controllers. It never compacts
// by itself, and logs writes at level RequestResponse and reads at Metadata.
type Cluster struct {
	URL      string // of the API server
	EtcdURL  string
	AuditLog string // the path of the growing log

	version string
	dir     string
	token   string // with a user's name after it, that user's token
	http    *http.Client
	servers []server
}

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- level: Metadata
  verbs: [get, list, watch]
- level: RequestResponse
`

// Start starts a cluster, waits until it is ready, and stops it when the test ends.
func Start(t testing.TB, o Options) *Cluster {
	t.Helper()
	dir, addresses := t.TempDir(), freeAddresses(t, 3)
	c := &Cluster{
		URL: "https://" + addresses[0], EtcdURL: "http://" + addresses[1], AuditLog: filepath.Join(dir, "audit.log"),
		version: cmp.Or(o.Version, Latest), dir: dir, token: rand.Text(),
	}
	c.writeCredentials(t)
	peer := "http://" + addresses[2]
	c.serve(t, Etcd, "--data-dir="+c.path("etcd"), "--quota-backend-bytes=8589934592",
		"--listen-client-urls="+c.EtcdURL, "--advertise-client-urls="+c.EtcdURL,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	c.startAPIServer(t, addresses[0], o)
	c.startControllers(t, o.Controllers)
	return c
}

// Kubeconfig returns the path of a user's kubeconfig.
func (c *Cluster) Kubeconfig(user string) string {
	return c.path(strings.ReplaceAll(user, ":", "-") + ".kubeconfig")
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) before(release string) bool {
	return version.MustParseGeneric(c.version).LessThan(version.MustParseGeneric(release))
}

func (c *Cluster) serve(t testing.TB, p Program, args ...string) {
	t.Helper()
	c.servers = append(c.servers, serve(t, c.dir, p, args...))
}

func (c *Cluster) writeCredentials(t testing.TB) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	must(t, os.WriteFile(c.path("accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	var tokens []byte
	for _, user := range users {
		tokens = fmt.Appendf(tokens, "%s,%s,%[2]s,system:masters\n", c.token+user, user)
		must(t, os.WriteFile(c.Kubeconfig(user), fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
clusters: [{name: lab, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: lab, user: {token: %q}}]
`, c.URL, c.path("apiserver.crt"), c.token+user), 0o600))
	}
	must(t, os.WriteFile(c.path("tokens.csv"), tokens, 0o600))
}

func (c *Cluster) startAPIServer(t testing.TB, address string, o Options) {
	t.Helper()
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	must(t, os.WriteFile(c.path("policy.yaml"), []byte(auditPolicy), 0o600))
	flags := []string{
		"--etcd-servers=" + c.EtcdURL, "--etcd-compaction-interval=0",
		"--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port, "--cert-dir=" + c.dir,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged",
		"--token-auth-file=" + c.path("tokens.csv"), "--authorization-mode=RBAC", "--service-account-key-file=" + c.path("accounts.key"),
		"--audit-policy-file=" + c.path("policy.yaml"), "--audit-log-path=" + c.AuditLog, "--audit-log-maxsize=100000",
	}
	if c.before("1.20") {
		flags = append(flags, "--insecure-port=0")
	} else {
		flags = append(flags, "--service-account-signing-key-file="+c.path("accounts.key"), "--service-account-issuer="+c.URL)
	}
	if o.Controllers != AllControllers {
		flags = append(flags, "--disable-admission-plugins=ServiceAccount") // nothing would make the accounts
	}
	c.serve(t, Kubernetes("kube-apiserver", c.version), append(flags, o.APIServerFlags...)...)

	roots := x509.NewCertPool()
	c.await(t, "the API server's certificate", func() bool {
		chain, err := os.ReadFile(c.path("apiserver.crt"))
		return err == nil && roots.AppendCertsFromPEM(chain)
	})
	c.http = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	t.Cleanup(c.http.CloseIdleConnections)
	c.awaitPath(t, "/readyz")
	c.awaitPath(t, "/api/v1/namespaces/default")
}

func (c *Cluster) startControllers(t testing.TB, which Controllers) {
	t.Helper()
	if which == NoControllers {
		return
	}
	flags := []string{
		"--kubeconfig=" + c.Kubeconfig(controllerManager), "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=500", "--kube-api-burst=500", "--flex-volume-plugin-dir=" + c.path("plugins"),
	}
	if c.before("1.22") {
		flags = append(flags, "--port=0")
	}
	manager := Kubernetes("kube-controller-manager", c.version)
	if which == WorkloadControllers {
		c.serve(t, manager, append(flags, "--controllers=deployment,replicaset,statefulset,daemonset,job,garbagecollector,namespace")...)
		return
	}
	c.serve(t, manager, append(flags, "--use-service-account-credentials",
		"--service-account-private-key-file="+c.path("accounts.key"), "--root-ca-file="+c.path("apiserver.crt"))...)
	c.serve(t, Kubernetes("kube-scheduler", c.version), "--kubeconfig="+c.Kubeconfig(scheduler), "--secure-port=0", "--leader-elect=false")
	c.awaitPath(t, "/api/v1/namespaces/default/serviceaccounts/default")
}

func (c *Cluster) awaitPath(t testing.TB, path string) {
	t.Helper()
	c.await(t, path, func() bool {
		response, err := c.As(t, Admin).send(http.MethodGet, path, JSON, "")
		return err == nil && response.OK()
	})
}

// await is Await that gives up as soon as a server has exited.
func (c *Cluster) await(t testing.TB, what string, done func() bool) {
	t.Helper()
	Await(t, what, func() bool {
		for _, s := range c.servers {
			must(t, s.failure())
		}
		return done()
	})
}
