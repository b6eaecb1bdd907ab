//go:build e2e

package e2e

import (
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// TestReports stages the five kinds of loss that users have reported, each on versions where it happens.
func TestReports(t *testing.T) {
	for version, reports := range map[string][]func(*scene){
		"1.18.8":   {pullSecretDeduplicated, otherListsDeduplicated, kustomizeDropsKeyedEntries, nullsLeaveArray},
		"1.20.3":   {pullSecretDeduplicated, removedFieldBecomesNull, nullsLeaveArray},
		lab.Latest: {pullSecretDeduplicated, otherListsDeduplicated, kustomizeIsRefused, emptiedFieldBecomesNull, nullsStayInArray},
	} {
		t.Run(version, func(t *testing.T) {
			s := newScene(t, lab.Options{Version: version, Controllers: lab.WorkloadControllers})
			s.define(definition("Block", blockVersion()))
			for _, stage := range reports {
				stage(s)
			}
			s.verify()
		})
	}
}

func blockVersion() object {
	return version("v1", `cidr: {type: string},
		probe: {type: object, properties: {enabled: {type: boolean}}},
		nat: {type: object, nullable: true, properties: {enabled: {type: boolean}}},
		slots: {type: array, items: {type: integer, nullable: true}}`)
}

func block(name, spec string) object { return custom("Block", name, "cidr: 10.2.0.0/30, "+spec) }

func pullSecretDeduplicated(s *scene) {
	const path = podPath + ".imagePullSecrets"
	s.apply(lab.Alice, workload("Deployment", "pull", "", "imagePullSecrets: [{name: registry}, {name: registry}]")).
		left(duplicateKey, path, nil, "name=registry")
	s.apply(lab.Bob, workload("Deployment", "pull", "", "imagePullSecrets: [{name: registry}]")).
		shows("."+path+"[*].name", "").
		caused(entryErased, path, everywhere, "name=registry")
}

func otherListsDeduplicated(s *scene) {
	const volume = "{name: conf, emptyDir: {}}"
	inContainer := func(field, pod string) func(name, list string) object {
		return func(name, list string) object { return workload("Deployment", name, field+": "+list, pod) }
	}
	inPod := func(field string) func(name, list string) object {
		return func(name, list string) object { return workload("Deployment", name, "", field+": "+list) }
	}
	service := func(name, list string) object {
		return parse("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: %s}}", name, list)
	}
	const app = ".spec.template.spec.containers[0]"
	for _, c := range []struct {
		name               string
		manifest           func(name, list string) object
		other, entry, twin string
		path, key          string
		jsonPath, survivor string
		// declaredOnly says that the server refuses to store the twins, which reach the manifest by a patch.
		declaredOnly bool
	}{
		{"env", inContainer("env", ""), "{name: PORT}", "{name: DB, value: a}", "{name: DB, value: b}",
			envPath, "name=DB", envNames, "PORT", false},
		{"aliases", inPod("hostAliases"), "{ip: 10.0.0.1, hostnames: [a]}", "{ip: 10.0.0.7, hostnames: [b]}", "{ip: 10.0.0.7, hostnames: [c]}",
			podPath + ".hostAliases", "ip=10.0.0.7", ".spec.template.spec.hostAliases[*].ip", "10.0.0.1", false},
		{"ports", inContainer("ports", ""), "{containerPort: 9000}", "{name: http, containerPort: 80}", "{name: metrics, containerPort: 80}",
			appPath + ".ports", "containerPort=80", app + ".ports[*].containerPort", "9000", false},
		{"volumes", inPod("volumes"), "{name: cache, emptyDir: {}}", volume, volume,
			podPath + ".volumes", "name=conf", ".spec.template.spec.volumes[*].name", "cache", true},
		{"mounts", inContainer("volumeMounts", "volumes: ["+volume+"]"), "{name: conf, mountPath: /a}", "{name: conf, mountPath: /b}", "{name: conf, mountPath: /b}",
			appPath + ".volumeMounts", "mountPath=/b", app + ".volumeMounts[*].mountPath", "/a", true},
		{"dns", service, "{name: metrics, port: 9153}", "{name: tcp, port: 53, protocol: TCP}", "{name: udp, port: 53, protocol: UDP}",
			"spec.ports", "port=53", ".spec.ports[*].port", "9153", false},
	} {
		tidy := c.manifest(c.name, "["+c.other+", "+c.entry+"]")
		if c.declaredOnly {
			s.apply(lab.Alice, tidy)
		}
		s.apply(lab.Alice, c.manifest(c.name, "["+c.other+", "+c.entry+", "+c.twin+"]")).left(duplicateKey, c.path, nil, c.key)
		views := withHistory
		if !c.declaredOnly && text(tidy, "kind") == "Deployment" {
			views = everywhere // the old ReplicaSet holds the twins
		}
		s.apply(lab.Bob, tidy).shows(c.jsonPath, c.survivor).caused(entryErased, c.path, views, c.key)
	}
}

// kustomized patches the container app of a workload whose other container has no name.
func kustomized(s *scene, kind, name string) object {
	return parse("%s", s.as(lab.Deployer).Kustomize(s.folder(map[string]object{
		"base.yaml":          workload(kind, name, "", "containers: [{name: app, image: app}, {image: proxy}]"),
		"patch.yaml":         workload(kind, name, env("PORT"), ""),
		"kustomization.yaml": parse("{resources: [base.yaml], patches: [{path: patch.yaml}]}"),
	})))
}

func kustomizeIsRefused(s *scene) {
	s.try(lab.Deployer, kustomized(s, "Deployment", "nameless"), "apply").
		wasRefused().
		caused(missingKey, podPath+".containers", withAuthors)
}

// An old server does not validate the containers of a StatefulSet.
func kustomizeDropsKeyedEntries(s *scene) {
	s.apply(lab.Deployer, kustomized(s, "StatefulSet", "nameless")).
		shows(".spec.template.spec.containers[*].image", "proxy").
		left(missingKey, podPath+".containers", everywhere)
}

func reconcile(s *scene, name, spec string) write {
	s.t.Helper()
	return s.try(lab.Operator, block(name, spec), "apply", "--server-side", "--field-manager=ipam")
}

// holdsNull requires a field of a Block's spec to be there, and null. A JSONPath cannot tell that from absent.
func (w write) holdsNull(field string) write {
	w.scene.t.Helper()
	var stored object
	w.scene.as(lab.Admin).Get("/apis/lab.example/v1/namespaces/default/blocks/"+w.name, &stored)
	if value, ok := lookup(stored, "spec", field); !ok || value != nil {
		w.scene.t.Fatalf("spec.%s is not null in %v", field, stored)
	}
	return w
}

func removedFieldBecomesNull(s *scene) {
	reconcile(s, "refused", "probe: {enabled: true}")
	reconcile(s, "refused", "").wasRefused().caused(nullInjected, "spec.probe", fullLogOnly)
	reconcile(s, "stored", "nat: {enabled: true}")
	reconcile(s, "stored", "").holdsNull("nat").caused(nullInjected, "spec.nat", withResult)
}

func emptiedFieldBecomesNull(s *scene) {
	reconcile(s, "refused", "probe: {enabled: true}")
	reconcile(s, "refused", "probe: {}").wasRefused().caused(nullInjected, "spec.probe", withBodies)
	reconcile(s, "stored", "nat: {enabled: true}")
	reconcile(s, "stored", "nat: {}").holdsNull("nat").caused(nullInjected, "spec.nat", fullLogOnly)
}

func applyNulls(s *scene) write {
	s.apply(lab.Alice, block("slots", "slots: [1]"))
	return s.apply(lab.Bob, block("slots", "slots: [1, 5, null, null]"))
}

func nullsLeaveArray(s *scene) {
	applyNulls(s).shows(".spec.slots[*]", "1 5").caused(nullDropped, "spec.slots", everywhere)
}

func nullsStayInArray(s *scene) { applyNulls(s).shows(".spec.slots", "[1,5,null,null]") }
