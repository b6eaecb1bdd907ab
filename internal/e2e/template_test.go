//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// TestTemplatesInCustomResources uses CRDs that give the lists of a pod template no keys, as most do.
func TestTemplatesInCustomResources(t *testing.T) {
	s := newScene(t, lab.Options{})
	for kind, template := range map[string]string{
		"Rollout": `{type: object, properties: {spec: {type: object, properties: {containers: {type: array, items: {type: object, properties: {
			name: {type: string}, image: {type: string},
			env: {type: array, items: {type: object, properties: {name: {type: string}, value: {type: string}}}}}}}}}}}`,
		"Worker": `{type: object, x-kubernetes-preserve-unknown-fields: true}`,
	} {
		s.define(definition(kind, version("v1", "template: "+template)))
		embedding := func(name string, variables ...string) object {
			return custom(kind, name, fmt.Sprintf("template: {spec: {containers: [{name: app, image: app, %s}]}}", env(variables...)))
		}
		s.apply(lab.Alice, embedding("twins", "MODE", "PORT", "MODE")).
			shows(envNames, "MODE PORT MODE").
			left(duplicateKey, envPath, everywhere, "name=MODE")
		s.apply(lab.Alice, embedding("sound", "MODE", "PORT"))
		// A custom resource gets a merge patch, so tidying its manifest is safe.
		s.apply(lab.Alice, embedding("tidied", "MODE", "PORT", "MODE"))
		s.apply(lab.Bob, embedding("tidied", "MODE", "PORT")).shows(envNames, "MODE PORT")
	}
	s.verify()
}

// TestAffectedStages plays the scheduler and the kubelet for Pods made from a damaged template.
func TestAffectedStages(t *testing.T) {
	s := newScene(t, lab.Options{Controllers: lab.WorkloadControllers})
	web := func(variables ...string) object {
		return overlay(deployment("web", env(variables...)), parse("spec: {replicas: 3, strategy: {type: Recreate}}"))
	}
	s.apply(lab.Alice, web("DB", "DB", "PORT"))
	s.dedupe(lab.Bob, web("DB", "PORT"), "DB", everywhere)

	const pods = "/api/v1/namespaces/default/pods"
	var damaged struct{ Items []object }
	lab.Await(t, "three Pods without DB", func() bool {
		damaged.Items = nil
		s.as(lab.Admin).Get(pods, &damaged)
		return len(damaged.Items) == 3 && !slices.ContainsFunc(damaged.Items, func(pod object) bool {
			return len(entries(pod, "spec", "containers", "env")) != 1
		})
	})
	replicaSet := text(damaged.Items[0], "metadata", "ownerReferences", "name")
	want := []finding.Affected{{Kind: "ReplicaSet", Name: replicaSet, Owner: "Deployment/web", Stage: finding.Created}}
	for i, stage := range []finding.Stage{finding.Created, finding.Scheduled, finding.Running} {
		name := text(damaged.Items[i], "metadata", "name")
		if stage != finding.Created {
			s.as(lab.Operator).Request(http.MethodPost, pods+"/"+name+"/binding", lab.JSON,
				encode(parse("{apiVersion: v1, kind: Binding, metadata: {name: %s}, target: {kind: Node, name: worker}}", name)))
		}
		if stage == finding.Running {
			s.as(lab.Kubelet).Request(http.MethodPatch, pods+"/"+name+"/status", lab.StrategicPatch, encode(podStatus(damaged.Items[i], "Running")))
		}
		want = append(want, finding.Affected{Kind: "Pod", Name: name, Owner: "ReplicaSet/" + replicaSet, Stage: stage})
	}

	recording := s.verify()
	byName := func(a, b finding.Affected) int { return strings.Compare(a.Name, b.Name) }
	slices.SortFunc(want, byName)
	for _, view := range withResult { // a request does not hold the name that the server generates
		var got []finding.Affected
		for _, found := range lab.Scan(t, recording.Files(view)...) {
			if found.Rule == entryErased {
				got = append(got, found.Affected...)
			}
		}
		slices.SortFunc(got, byName)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("affected in the view %s (-want +got):\n%s", view, diff)
		}
	}
}
