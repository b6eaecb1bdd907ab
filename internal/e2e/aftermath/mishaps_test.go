//go:build e2e

package aftermath

import (
	"net/http"
	"strings"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

const (
	twins  = "[{name: DB, value: old}, {name: X, value: x}, {name: DB, value: new}]"
	tidy   = "[{name: X, value: x}, {name: DB, value: new}]"
	single = "[{name: DB, value: old}, {name: X, value: x}]"

	blockSpec = `probe: {type: object, properties: {enabled: {type: boolean}}},
  nat: {type: object, nullable: true, properties: {enabled: {type: boolean}}},
  slots: {type: array, items: {type: integer, nullable: true}},
  routes: {type: array, items: {type: object, required: [name], properties: {name: {type: string}, to: {type: string}}}}`
	keyedRoutes = `routes: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
  items: {type: object, required: [name], properties: {name: {type: string}, to: {type: string}}}}`
	size, sizeAndLimit = "size: {type: integer}", "size: {type: integer}, limit: {type: integer}"
)

func applies(manifests ...string) func(site) { return func(s site) { s.apply(manifests...) } }

func releases(helm string, manifests ...string) func(site) {
	return func(s site) { s.release(helm, manifests...) }
}

func serverApplies(resource string, manifests ...string) func(site) {
	return func(s site) {
		for _, manifest := range manifests {
			if response := s.serverApply(lab.Operator, resource, manifest); !response.OK() {
				s.Fatalf("%s", response.Body)
			}
		}
	}
}

func service(ports string) string {
	return manifest("v1", "Service", "spec: {type: NodePort, ports: "+ports+"}")
}
func account(rest string) string { return manifest("v1", "ServiceAccount", rest) }

func TestRepairLatentFaults(t *testing.T) {
	const (
		aliases = "[{ip: 10.0.0.7, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}, {ip: 10.0.0.7, hostnames: [c]}]"
		merged  = "[{ip: 10.0.0.1, hostnames: [b]}, {ip: 10.0.0.7, hostnames: [a, c]}]"
		inlined = "[{name: OPTS, value: a b}]"
		routes  = "[{name: b}, {name: a, to: new}]"
	)
	statefulSet := func(list string) string { return workload("StatefulSet", "env: "+list, "") }
	both := func(list, secrets string) string {
		return workload("Deployment", "env: "+list, "imagePullSecrets: "+secrets)
	}
	upgradesWith := func(helm string, flags ...string) func(site) {
		return func(s site) {
			keyed := withPod("imagePullSecrets: [{name: r}]")
			s.as(lab.Deployer).Helm(helms[helm], append([]string{"upgrade", "web", s.chart(keyed)}, flags...)...)
			s.release(helm, keyed)
		}
	}
	manifestOnly := []string{withEnv(single), withEnv("[{name: DB, value: old}, {name: DB, value: old}, {name: X, value: x}]")}
	prove(t, lab.Latest, []mishap{
		{name: "apply", views: everywhere, kind: "duplicate-key", fault: applies(withEnv(twins)), corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "manifest-only", views: everywhere, kind: "duplicate-key", fault: applies(manifestOnly...), corrected: withEnv(single), right: envIs(single)},
		{name: "create", views: everywhere, kind: "duplicate-key", fault: func(s site) { s.kubectl(withEnv(twins), "create") },
			corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "helm3", views: everywhere, kind: "duplicate-key", helm: "3", fault: releases("3", withEnv(twins)), corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "helm3-unpausable", views: logged, kind: "duplicate-key", helm: "3", fault: releases("3", statefulSet(twins)),
			corrected: statefulSet(tidy), right: state{"statefulsets", appPath + "/env", tidy}},
		{name: "helm3-two-lists", views: logged, kind: "duplicate-key", helm: "3", fault: releases("3", both(twins, "[{name: r}, {name: r}]")),
			corrected: both(tidy, "[{name: r}]"), right: state{"deployments", "spec", "{paused: null, template: {spec: {imagePullSecrets: [{name: r}], containers: [{env: " + tidy + "}]}}}"}},
		{name: "helm4", views: withSnapshot, kind: "duplicate-key", helm: "4", fault: releases("4", withEnv(twins)), corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "helm4-manifest-only", views: logged, kind: "duplicate-key", helm: "4", fault: releases("4", manifestOnly...), corrected: withEnv(single), right: envIs(single)},
		{name: "two-lists", views: everywhere, kind: "duplicate-key", fault: applies(both(twins, "[{name: r}, {name: r}]")),
			corrected: both(tidy, "[{name: r}]"), right: state{"deployments", podPath, "{imagePullSecrets: [{name: r}], containers: [{env: " + tidy + "}]}"}},
		{name: "aliases", views: withSnapshot, kind: "duplicate-key", fault: applies(withPod("hostAliases: " + aliases)),
			corrected: withPod("hostAliases: " + merged), right: state{"deployments", podPath + "/hostAliases", merged}},
		{name: "reference", views: logged, kind: "duplicate-key", fault: applies(withEnv("[{name: OPTS, value: a}, {name: OPTS, value: $(OPTS) b}]")), bySource: true,
			again: func(s site) {
				s.expect("before the corrected source", envIs("[{value: a}, {value: $(OPTS) b}]"))
				s.kubectl(withEnv(inlined), "apply", "--server-side", "--force-conflicts")
				s.apply(withEnv(inlined))
			}, right: envIs(inlined)},
		{name: "custom", views: everywhere, kind: "duplicate-key", fault: applies(custom("Gateway", "routes: [{name: a, to: old}, {name: b}, {name: a, to: new}]")),
			corrected: custom("Gateway", "routes: "+routes), right: state{"gateways", "spec/routes", routes}},
		{name: "keyless", views: everywhere, kind: "keyless-entry", fault: applies(withPod("imagePullSecrets: [{name: r}, {}]")),
			corrected: withPod("imagePullSecrets: [{name: r}]"), right: state{"deployments", podPath + "/imagePullSecrets", "[{name: r}]"}},
		{name: "keyless-helm3", views: logged, kind: "keyless-entry", fault: releases("3", withPod("imagePullSecrets: [{name: r}, {}]")),
			again: upgradesWith("3", "--force"), right: state{"deployments", podPath + "/imagePullSecrets", "[{name: r}]"}},
		{name: "keyless-helm4", views: logged, kind: "keyless-entry", fault: releases("4", withPod("imagePullSecrets: [{name: r}, {}]")),
			again: upgradesWith("4", "--server-side=true", "--force-conflicts"), right: state{"deployments", podPath + "/imagePullSecrets", "[{name: r}]"}},
	}, func(s site) { s.define("Gateway", "v1", blockSpec) }, func(s site) { s.define("Gateway", "v1", keyedRoutes) })
}

func TestRepairErasedEntries(t *testing.T) {
	const (
		udp, tcp = "{name: udp, port: 53, protocol: UDP}", "{name: tcp, port: 53, protocol: TCP}"
		override = "[{name: DB, value: old}, {name: X, value: x}, {name: DB, value: newer}]"
		newer    = "[{name: X, value: x}, {name: DB, value: newer}]"
		spot     = "{key: spot, operator: Exists}"
		gpu      = "{key: gpu, operator: Exists}"
	)
	sidecar := workload("Deployment", "env: "+tidy, "- {name: proxy, image: proxy}")
	ports := service("[" + udp + ", " + tcp + "]")
	tolerations := state{"deployments", podPath + "/tolerations", "[" + spot + ", " + gpu + "]"}
	finalizers := "metadata: {name: web, finalizers: [b.example/two, a.example/one]}"
	prove(t, lab.Latest, []mishap{
		{name: "apply", views: everywhere, kind: "duplicate-delete", fault: applies(withEnv(twins), withEnv(tidy)), corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "whole-list", views: everywhere, kind: "duplicate-delete",
			fault:     applies(withPod("imagePullSecrets: [{name: r}, {name: r}]"), withPod("imagePullSecrets: [{name: r}]")),
			corrected: withPod("imagePullSecrets: [{name: r}]"), right: state{"deployments", podPath + "/imagePullSecrets", "[{name: r}]"}},
		{name: "edit", views: withBodies, kind: "duplicate-delete", fault: func(s site) {
			s.apply(withEnv(twins))
			s.as(lab.Bob).WithEnv(`KUBE_EDITOR=sed -i '0,/^ *- name: DB$/{/^ *- name: DB$/d};/^ *value: old$/d'`).Kubectl("", "edit", "deployment/web")
			s.settle()
			s.expect("after the edit", envIs("[{name: X}]"))
		}, corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "helm3", views: everywhere, kind: "duplicate-delete", helm: "3", fault: releases("3", withEnv(twins), withEnv(tidy)), corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "helm4", views: withSnapshot, kind: "duplicate-delete", helm: "4", fault: releases("4", withEnv(twins), withEnv(tidy)), corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "ports", views: everywhere, kind: "key-collision", fault: applies(service("["+udp+"]"), ports),
			again: func(s site) { s.kubectl(ports, "apply", "--server-side", "--force-conflicts") },
			right: state{"services", "spec/ports", "[" + udp + ", " + tcp + "]"}},
		{name: "folded", views: everywhere, kind: "key-collision", fault: applies(withEnv(single), withEnv(twins)), corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "folded-helm3", views: withSnapshot, kind: "key-collision", helm: "3", fault: releases("3", withEnv(single), workload("Deployment", "env: "+twins, "hostname: web")), corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "mixed", views: withHistory, kind: "key-collision", fault: applies(withEnv(twins), withEnv(override)), corrected: withEnv(newer), right: envIs(newer)},
		{name: "mixed-helm3", views: withHistory, kind: "key-collision", helm: "3", fault: releases("3", withEnv(twins), withEnv(override)), corrected: withEnv(newer), right: envIs(newer)},
		{name: "merge-patch", views: logged, kind: "list-replaced", fault: func(s site) {
			s.apply(sidecar)
			s.patch(lab.Bob, "deployments", lab.MergePatch, "spec: {template: {spec: {containers: [{name: app, image: app2}]}}}")
		}, corrected: sidecar, right: state{"deployments", podPath + "/containers", "[{name: app, env: " + tidy + "}, {name: proxy}]"}},
		{name: "unkeyed", views: withBodies, kind: "list-replaced", fault: func(s site) {
			s.apply(account("imagePullSecrets: [{name: a}, {name: b}]"))
			s.patch(lab.Bob, "serviceaccounts", lab.StrategicPatch, "imagePullSecrets: [{name: c}]")
		}, corrected: account("imagePullSecrets: [{name: a}, {name: b}, {name: c}]"), right: state{"serviceaccounts", "imagePullSecrets", "[{name: a}, {name: b}, {name: c}]"}},
		{name: "json-add", views: withBodies, kind: "list-replaced", fault: func(s site) {
			s.apply(withPod("tolerations: [" + spot + "]"))
			s.patch(lab.Bob, "deployments", lab.JSONPatch, "[{op: add, path: /"+podPath+"/tolerations, value: ["+gpu+"]}]")
		}, corrected: withPod("tolerations: " + tolerations.want), right: tolerations},
		{name: "foreign", views: withHistory, kind: "list-replaced", fault: func(s site) {
			s.apply(withEnv("[{name: A, value: a}]"))
			s.patch(lab.Bob, "deployments", lab.StrategicPatch, "spec: {template: {spec: {containers: [{name: app, env: [{name: B, value: b}]}]}}}")
			s.apply(withPod(""))
		}, corrected: withEnv("[{name: B, value: b}]"), right: envIs("[{name: B, value: b}]")},
		{name: "finalizers", views: withAuthors, kind: "list-replaced", fault: func(s site) {
			s.apply(custom("Block", ""))
			s.patch(lab.Operator, "blocks", lab.MergePatch, "metadata: {finalizers: [b.example/two]}")
			s.patch(lab.Bob, "blocks", lab.MergePatch, "metadata: {finalizers: [a.example/one]}")
		}, corrected: strings.Replace(custom("Block", ""), "metadata: {name: web}", finalizers, 1), right: state{"blocks", "metadata/finalizers", "[b.example/two, a.example/one]"}},
		{name: "stale", views: withBodies, kind: "stale-update", fault: func(s site) {
			s.kubectl(withEnv("[{name: X, value: x}]"), "create")
			s.patch(lab.Bob, "deployments", lab.JSONPatch, "[{op: add, path: /"+appPath+"/env/-, value: {name: DB, value: new}}]")
			s.kubectl(withEnv("[{name: X, value: x}]"), "replace")
		}, corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "ownership", views: withAuthors, kind: "apply-ownership", fault: func(s site) {
			serverApplies("deployments", withPod("tolerations: ["+spot+"]"))(s)
			s.serverApply(lab.Bob, "deployments", manifest("apps/v1", "Deployment", "spec: {template: {spec: {tolerations: ["+gpu+"]}}}"))
		}, again: serverApplies("deployments", withPod("tolerations: "+tolerations.want)), right: tolerations},
	}, func(s site) { s.define("Block", "v1", blockSpec) }, nil)
}

func TestRepairDroppedFields(t *testing.T) {
	queue, cache := custom("Queue", "size: 1, limit: 10"), custom("Cache", "size: 2, limit: 10")
	prove(t, lab.Latest, []mishap{
		{name: "repeated-list", views: withSnapshot, kind: "duplicate-field", helm: "3",
			fault: releases("3", withEnv("[{name: X, value: x}]\n        env: [{name: DB, value: new}]")), corrected: withEnv(tidy), right: envIs(tidy)},
		{name: "repeated-map", views: withSnapshot, kind: "duplicate-field", helm: "3",
			fault:     releases("3", withPod("nodeSelector: {a: b}\n      nodeSelector: {c: d}")),
			corrected: withPod("nodeSelector: {a: b, c: d}"), right: state{"deployments", podPath + "/nodeSelector", "{a: b, c: d}"}},
		{name: "stale-crd", views: everywhere, kind: "schema-pruning", fault: applies(queue), corrected: queue, right: state{"queues", "spec", "{size: 1, limit: 10}"}},
		{name: "old-version", views: []lab.View{lab.Audit, lab.Joined}, kind: "schema-pruning", fault: func(s site) {
			s.apply(custom("Cache", "size: 1, limit: 10"))
			s.as(lab.Operator).Request(http.MethodPatch, strings.Replace(s.url("caches"), "/v1/", "/v1alpha1/", 1), lab.MergePatch, `{"spec":{"size":2}}`)
		}, corrected: cache, right: state{"caches", "spec", "{size: 2, limit: 10}"}},
		{name: "old-manifest", views: withSnapshot, kind: "schema-pruning", fault: applies(strings.Replace(cache, "/v1", "/v1alpha1", 1)),
			corrected: cache, right: state{"caches", "spec", "{size: 2, limit: 10}"}},
		{name: "emptied", views: logged, kind: "apply-removal", fault: serverApplies("blocks", custom("Block", "nat: {enabled: true}"), custom("Block", "nat: {}")),
			again: serverApplies("blocks", custom("Block", "")), right: state{"blocks", "spec/nat", ""}},
	}, func(s site) {
		s.define("Block", "v1", blockSpec)
		s.define("Queue", "v1", size)
		s.define("Cache", "v1alpha1", size, "v1", sizeAndLimit)
	}, func(s site) { s.define("Queue", "v1", sizeAndLimit) })
}

func TestRepairDroppedNulls(t *testing.T) {
	slots := custom("Block", "slots: [1, 5, null, null]")
	prove(t, "1.18.8", []mishap{
		{name: "nulls", views: []lab.View{lab.Audit, lab.History, lab.Compacted}, kind: "merge-patch-null", fault: applies(custom("Block", "slots: [1]"), slots),
			corrected: slots, right: state{"blocks", "spec/slots", "[1, 5, null, null]"}},
		{name: "whole-list", views: withSnapshot, kind: "duplicate-delete",
			fault:     applies(withPod("imagePullSecrets: [{name: r}, {name: r}]"), withPod("imagePullSecrets: [{name: r}]")),
			corrected: withPod("imagePullSecrets: [{name: r}]"), right: state{"deployments", podPath + "/imagePullSecrets", "[{name: r}]"}},
		{name: "latent", views: withSnapshot, kind: "duplicate-key", fault: applies(withEnv(twins)), corrected: withEnv(tidy), right: envIs(tidy)},
	}, func(s site) { s.define("Block", "v1", blockSpec) }, nil)
}

func TestRepairInjectedNulls(t *testing.T) {
	bare := custom("Block", "")
	prove(t, "1.20.3", []mishap{
		{name: "stored", views: []lab.View{lab.Audit, lab.History, lab.Compacted}, kind: "apply-removal", fault: serverApplies("blocks", custom("Block", "nat: {enabled: true}"), bare),
			again: serverApplies("blocks", bare), right: state{"blocks", "spec/nat", ""}},
		{name: "refused", views: logged, kind: "apply-removal", fault: func(s site) {
			serverApplies("blocks", custom("Block", "probe: {enabled: true}"))(s)
			if s.serverApply(lab.Operator, "blocks", bare).OK() {
				s.Fatal("the server took the apply")
			}
		}, again: serverApplies("blocks", bare), right: state{"blocks", "spec/probe", ""}},
	}, func(s site) { s.define("Block", "v1", blockSpec) }, nil)
}
