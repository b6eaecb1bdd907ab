//go:build e2e

package e2e

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// TestLossesThatNoWriterAskedFor covers what drops data between the writer and etcd.
func TestLossesThatNoWriterAskedFor(t *testing.T) {
	s := newScene(t, lab.Options{Controllers: lab.WorkloadControllers, APIServerFlags: []string{"--feature-gates=UserNamespacesSupport=false"}})
	webhookDrops(s)
	featureGateDrops(s)
	staleCRDPrunes(s)
	olderVersionPrunes(s)
	s.verify()
}

// mutate installs a webhook that answers for Deployments of one name with a JSON Patch.
func mutate(s *scene, hook, name, patch string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch),
		}
		_ = json.NewEncoder(w).Encode(review) // the API server reports an answer that it did not get
	}))
	s.t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.apply(lab.Admin, parse(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %s},
		webhooks: [{name: %[1]s, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
			matchConditions: [{name: chosen, expression: "object.metadata.name == '%s'"}],
			rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE]}]}]}`,
		hook, server.URL, encode(authority), name))
	// The API server takes up a webhook a moment after it is stored.
	probe := encode(deployment(name, env("PORT", "PROXY")+", workingDir: /srv"))
	lab.Await(s.t, "the webhook", func() bool {
		return strings.Contains(encode(s.as(lab.Admin).Writes(func() {
			s.as(lab.Admin).Request(http.MethodPost, "/apis/apps/v1/namespaces/default/deployments?dryRun=All", lab.JSON, probe)
		})), hook)
	})
}

func webhookDrops(s *scene) {
	const app = "/spec/template/spec/containers/0"
	mutate(s, "env.lab.example", "stripped", `[{"op":"remove","path":"`+app+`/env/1"}]`)
	s.apply(lab.Alice, deployment("stripped", env("PORT", "PROXY"))).
		shows(envNames, "PORT").
		caused(entryErased, envPath, withHistory, "name=PROXY").via("webhook env.lab.example", withAuthors)

	mutate(s, "fields.lab.example", "trimmed", `[{"op":"remove","path":"`+app+`/workingDir"}]`)
	s.apply(lab.Bob, deployment("trimmed", "workingDir: /srv")).
		shows(".spec.template.spec.containers[0].workingDir", "").
		caused(fieldDropped, appPath+".workingDir", withHistory).via("webhook fields.lab.example", withAuthors)

	// Adding a sidecar, or changing a value, loses nothing.
	mutate(s, "mesh.lab.example", "meshed", `[{"op":"replace","path":"`+app+`/image","value":"mirror/app"},
		{"op":"add","path":"`+app+`","value":{"name":"proxy","image":"proxy"}}]`)
	s.apply(lab.Alice, deployment("meshed", env("PORT"))).shows(".spec.template.spec.containers[*].image", "proxy mirror/app")
}

func featureGateDrops(s *scene) {
	s.apply(lab.Alice, workload("Deployment", "sandboxed", "", "hostUsers: false")).
		shows(".spec.template.spec.hostUsers", "").
		caused(fieldDropped, podPath+".hostUsers", withResult).via("feature gate", fullLogOnly)
}

func staleCRDPrunes(s *scene) {
	const old, current = "zone: {type: string}", "zone: {type: string}, limit: {type: integer}"

	// The resource is applied before the CRD that it needs.
	s.define(definition("Queue", version("v1", old)))
	early := s.apply(lab.Deployer, custom("Queue", "orders", "zone: north, limit: 10"))
	s.define(definition("Queue", version("v1", current)))
	early.shows(".spec.limit", "").caused(fieldDropped, "spec.limit", withHistory).via("stale CRD", withHistory)

	// Helm never upgrades what is in a chart's crds folder.
	release := func(properties, spec string) write {
		tunnel := custom("Tunnel", "edge", spec)
		chart := s.folder(map[string]object{
			"Chart.yaml":            parse("{apiVersion: v2, name: tunnel, version: 1.0.0}"),
			"crds/tunnel.yaml":      definition("Tunnel", version("v1", properties)),
			"templates/tunnel.yaml": tunnel,
		})
		return s.watch(lab.Deployer, tunnel, func(client lab.Client) { client.Helm(lab.Helm3, "upgrade", "--install", "tunnel", chart) })
	}
	release(old, "zone: north")
	release(current, "zone: south, limit: 10").
		shows(".spec", `{"zone":"south"}`).
		caused(fieldDropped, "spec.limit", everywhere).via("stale CRD", everywhere)
}

func olderVersionPrunes(s *scene) {
	s.define(definition("Cache", version("v1alpha1", "size: {type: integer}"), version("v1", "size: {type: integer}, replicas: {type: integer}")))
	const oldPath = "/apis/lab.example/v1alpha1/namespaces/default/caches/"
	for name, edit := range map[string]func(lab.Client){
		"updated": func(client lab.Client) {
			var stored object
			client.Get(oldPath+"updated", &stored)
			client.Request(http.MethodPut, oldPath+"updated", lab.JSON, encode(overlay(stored, parse("spec: {size: 2}"))))
		},
		"patched": func(client lab.Client) {
			client.Request(http.MethodPatch, oldPath+"patched", lab.MergePatch, `{"spec":{"size":2}}`)
		},
	} {
		cache := custom("Cache", name, "size: 1, replicas: 3")
		s.kubectl(lab.Alice, cache, "create")
		s.watch(lab.Operator, cache, edit).
			shows(".spec", `{"size":2}`).
			caused(fieldDropped, "spec.replicas", withAuthors).via("older CRD version", withAuthors)
	}
}
