//go:build e2e

package lab

import (
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestClusterRecordsAWriteAndStops(t *testing.T) {
	var c *Cluster
	t.Run("running", func(t *testing.T) {
		c = Start(t, Options{})
		alice := c.As(t, Alice)
		var response Response
		writes := alice.Writes(func() {
			alice.Kubectl("", "create", "configmap", "note", "--from-literal=text=first-draft")
			response = alice.Request(http.MethodPatch, "/api/v1/namespaces/default/configmaps/note", MergePatch, `{"data":{"text":"final"}}`)
		})
		if len(writes) != 2 || string(writes[1].AuditID) != response.AuditID {
			t.Errorf("want a create and then the patch %s, got %v", response.AuditID, writes)
		}
		recording := c.Record(t, t.TempDir())
		for view, want := range map[View]bool{History: true, Compacted: false, Audit: true, Request: true} {
			evidence, err := os.ReadFile(recording.Files(view)[0])
			must(t, err)
			if got := strings.Contains(string(evidence), "first-draft"); got != want {
				t.Errorf("%s holds the old value: %t, want %t", view, got, want)
			}
		}
	})
	for _, url := range []string{c.URL, c.EtcdURL} {
		_, address, _ := strings.Cut(url, "://")
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			t.Errorf("%s outlived its test", url)
		}
	}
}

func TestPersistOutlastsAConflictOnly(t *testing.T) {
	alice := Start(t, Options{}).As(t, Alice)
	alice.Kubectl("", "create", "configmap", "note")
	attempts := 0
	_, err := Persist(func() (string, error) {
		read := alice.Kubectl("", "get", "configmap/note", "-o", "json")
		if attempts++; attempts == 1 {
			alice.Kubectl("", "label", "configmap/note", "meanwhile=yes")
		}
		return alice.TryKubectl(read, "replace", "-f", "-")
	})
	if err != nil || attempts != 2 {
		t.Errorf("after one conflict: %d attempts, error %v; want 2 and none", attempts, err)
	}
	attempts = 0
	_, err = Persist(func() (string, error) {
		attempts++
		return alice.TryKubectl("", "create", "configmap", "note")
	})
	if err == nil || attempts != 1 {
		t.Errorf("with a name that is taken: %d attempts, error %v; want 1 and an error", attempts, err)
	}
}
