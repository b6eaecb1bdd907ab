//go:build unix

package lab

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// fakeInstaller puts on PATH a micromamba that makes an empty helm, and then exits with a status.
func fakeInstaller(t *testing.T, status string) {
	t.Helper()
	dir := t.TempDir()
	script := "#!/bin/sh\n" + `mkdir -p "$5/bin" && touch "$5/bin/helm" && chmod +x "$5/bin/helm" && exit ` + status
	must(t, os.WriteFile(filepath.Join(dir, "micromamba"), []byte(script), 0o700))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestInstallLeavesOneWholeEnvironment(t *testing.T) {
	home := t.TempDir()
	t.Setenv("LAB_HOME", home)
	t.Setenv("LAB_BIN", "")
	fakeInstaller(t, "1")
	if path, err := Helm3.find(); err == nil {
		t.Fatalf("a failed installation gave %s", path)
	}

	fakeInstaller(t, "0")
	var installers sync.WaitGroup
	for range 4 {
		installers.Go(func() {
			if path, err := Helm3.find(); err != nil || path != filepath.Join(home, "helm3", "bin", "helm") {
				t.Errorf("got %q, %v", path, err)
			}
		})
	}
	installers.Wait()
	if left, err := os.ReadDir(home); err != nil || len(left) != 2 {
		t.Errorf("want one environment and the link to it, got %v, %v", left, err)
	}
}

func TestNamedFolderIsTheOnlySource(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("LAB_BIN", dir)
	want := filepath.Join(dir, "kubectl-1.20.3")
	must(t, os.WriteFile(want, nil, 0o700))
	if got := Kubernetes("kubectl", "1.20.3").Path(t); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if path, err := Etcd.find(); err == nil {
		t.Errorf("the folder has no etcd, but got %s", path)
	}
}
