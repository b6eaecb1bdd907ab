//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

const ordinary = "testdata/ordinary/"

// TestOrdinaryCluster requires silence about a cluster in which everything was done on purpose.
func TestOrdinaryCluster(t *testing.T) {
	c := lab.Start(t, lab.Options{Controllers: lab.AllControllers})
	stop := playKubelets(t, c)
	defer stop()
	script, err := os.ReadFile(ordinary + "script.txt")
	must(t, err)
	var namespace string
	for line := range strings.Lines(strings.ReplaceAll(string(script), "./", ordinary)) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "#":
		case words[0] == "in":
			namespace = words[1]
		default:
			perform(t, c.As(t, words[0]).In(namespace), words[1], words[2:])
			settle(t, c.As(t, lab.Admin))
		}
	}
	stop()
	verify(t, c)
}

// perform carries out one line of the script, which explains the actions.
func perform(t *testing.T, client lab.Client, action string, args []string) {
	t.Helper()
	switch action {
	case "kubectl":
		client.Kubectl("", args...)
	case "refused":
		if _, err := client.TryKubectl("", args...); err == nil {
			t.Fatalf("kubectl %v succeeded", args)
		}
	case "helm3":
		client.Helm(lab.Helm3, args...)
	case "helm4":
		client.Helm(lab.Helm4, args...)
	case "kustomize":
		client.Kubectl(client.Kustomize(args[0]), append(args[1:], "-f", "-")...)
	case "edit":
		client.WithEnv("KUBE_EDITOR=sh "+ordinary+"editor.sh", "JQ="+lab.JQ.Path(t), "FILTER="+args[1]).Kubectl("", "edit", args[0], "-o", "json")
	case "update":
		_, err := lab.Persist(func() (string, error) {
			changed := overlay(parse("%s", client.Kubectl("", "get", args[0], "-o", "json")), parse("%s", args[1]))
			return client.TryKubectl(encode(changed), "replace", "-f", "-")
		})
		must(t, err)
	default:
		t.Fatalf("unknown action %q", action)
	}
}
