//go:build e2e

package storage

import (
	"os"
	"strings"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

func TestDocumentedPolicyLogsBodiesButNoSecrets(t *testing.T) {
	_, policy, _ := strings.Cut(string(must(os.ReadFile("../docs/evidence.md"))), "```yaml\n")
	policy, _, _ = strings.Cut(policy, "```")
	cluster := lab.Start(t, lab.Options{APIServerFlags: []string{"--audit-policy-file=" + write(t, "policy.yaml", []byte(policy))}})
	alice := cluster.As(t, lab.Alice)
	alice.Kubectl("", "create", "secret", "generic", "hidden", "--from-literal=secret-key=a")
	alice.Kubectl("", "create", "deployment", "shown", "--image=shown-image")
	var log string
	lab.Await(t, "both writes", func() bool {
		log = string(must(os.ReadFile(cluster.AuditLog)))
		return strings.Contains(log, `"name":"hidden"`) && strings.Contains(log, `"name":"shown"`)
	})
	if strings.Contains(log, "secret-key") || strings.Count(log, `"image":"shown-image"`) != 2 {
		t.Error("want no body of the Secret, and both bodies of the Deployment")
	}
}
