package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A Program is an executable that tests need and conda-forge supplies.
type Program struct {
	name     string   // in its environment's bin folder
	alias    string   // in $LAB_BIN, where all versions lie side by side
	env      string   // the environment's folder under $LAB_HOME
	packages []string // what the environment holds
}

// The programs that do not depend on a Kubernetes version.
var (
	Etcd      = tool("etcd", "etcd")
	Etcdctl   = tool("etcdctl", "etcdctl")
	Kustomize = tool("kustomize", "kustomize")
	DuckDB    = tool("duckdb", "duckdb")
	JQ        = tool("jq", "jq")
	Helm4     = tool("helm", "helm4")
	Helm3     = Program{"helm", "helm3", "helm3", []string{"kubernetes-helm=3"}}
)

func tool(name, alias string) Program {
	return Program{name, alias, "tools", []string{"etcd=3.4.16", "duckdb-cli", "jq", "kustomize", "kubernetes-helm=4"}}
}

// Kubernetes returns a program of one Kubernetes release, such as "kubectl" or
// "kube-apiserver" of "1.34.3".
func Kubernetes(name, version string) Program {
	return Program{name, name + "-" + version, "k8s-" + version, []string{"kubernetes-server=" + version, "kubernetes-client=" + version}}
}

// Path returns where the program is, and installs it with micromamba on first
// use. If $LAB_BIN is set, nothing is installed and the program must be in that
// folder, under a name such as etcd, helm3, helm4 or kubectl-1.34.3.
func (p Program) Path(t testing.TB) string {
	t.Helper()
	path, err := p.find()
	if err != nil {
		t.Fatalf("%s: %v", p.alias, err)
	}
	return path
}

func (p Program) find() (string, error) {
	if dir := os.Getenv("LAB_BIN"); dir != "" {
		return exec.LookPath(filepath.Join(dir, p.alias))
	}
	home := os.Getenv("LAB_HOME")
	if home == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		home = filepath.Join(user, ".cache", "k8s-lab")
	}
	prefix := filepath.Join(home, p.env)
	if _, err := os.Stat(prefix); errors.Is(err, fs.ErrNotExist) {
		if err := install(prefix, p.packages); err != nil {
			return "", fmt.Errorf("install micromamba, or name a folder that holds the program in LAB_BIN: %w", err)
		}
	}
	return exec.LookPath(filepath.Join(prefix, "bin", p.name))
}

// install makes an environment in a private folder and then links prefix to
// it, since an environment cannot be moved. The link is atomic, so nobody sees
// half an installation, and the loser of a race throws its copy away.
func install(prefix string, packages []string) error {
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return err
	}
	private, err := os.MkdirTemp(filepath.Dir(prefix), "."+filepath.Base(prefix)+"-")
	if err != nil {
		return err
	}
	args := append([]string{"create", "-y", "-q", "-p", filepath.Join(private, "env"), "-c", "conda-forge"}, packages...)
	if out, err := exec.Command("micromamba", args...).CombinedOutput(); err != nil {
		return errors.Join(fmt.Errorf("%w\n%s", err, out), os.RemoveAll(private))
	}
	err = os.Symlink(filepath.Join(filepath.Base(private), "env"), prefix)
	if errors.Is(err, fs.ErrExist) {
		return os.RemoveAll(private)
	}
	return err
}
