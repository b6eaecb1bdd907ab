//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// define applies CustomResourceDefinitions from a file, or from stdin if that is "-", and waits until they are served.
func define(client lab.Client, stdin, file string) {
	client.Kubectl(stdin, "apply", "-f", file)
	client.Kubectl("", "wait", "--for=condition=Established", "--timeout=3m", "crd", "--all")
}

// list returns the objects of these resources of the apps group, in every namespace.
func list(client lab.Client, resources ...string) []object {
	var all []object
	for _, resource := range resources {
		var page struct{ Items []object }
		client.Get("/apis/apps/v1/"+resource, &page)
		all = append(all, page.Items...)
	}
	return all
}

// settle waits until the workload controllers have seen every spec.
func settle(t *testing.T, client lab.Client) {
	t.Helper()
	lab.Await(t, "the controllers", func() bool {
		return !slices.ContainsFunc(list(client, "deployments", "statefulsets", "daemonsets", "replicasets"), func(o object) bool {
			generation, _ := lookup(o, "metadata", "generation")
			observed, _ := lookup(o, "status", "observedGeneration")
			return generation != observed
		})
	})
}
