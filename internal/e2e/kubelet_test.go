//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

var nodes = []string{"north", "south", "east"}

// playKubelets registers the nodes and keeps them and their Pods alive through the API, until stop is called.
func playKubelets(t *testing.T, c *lab.Cluster) (stop func()) {
	t.Helper()
	client := c.As(t, lab.Kubelet)
	for _, node := range nodes {
		client.Request(http.MethodPost, "/api/v1/nodes", lab.JSON, encode(parse(
			`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, kubernetes.io/os: linux}}}`, node)))
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for tick := 0; ctx.Err() == nil; tick++ {
			if tick%20 == 0 {
				reportNodes(client)
			}
			reportPods(client)
			time.Sleep(250 * time.Millisecond)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }

// reportNodes replaces the addresses whole, as a kubelet does, since a dual-stack node has two of one type.
func reportNodes(client lab.Client) {
	for _, node := range nodes {
		client.TryRequest(http.MethodPatch, "/api/v1/nodes/"+node+"/status", lab.StrategicPatch, encode(parse(`status: {
			capacity: {cpu: "64", memory: 256Gi, pods: "200"}, allocatable: {cpu: "64", memory: 256Gi, pods: "200"},
			addresses: [{type: InternalIP, address: 127.0.0.1}, {type: InternalIP, address: "::1"}, {$patch: replace}],
			conditions: [{type: Ready, status: "True", reason: KubeletReady, lastHeartbeatTime: %q}]}`, now())))
	}
}

// reportPods moves each scheduled Pod one stage on. A Pod may have gone meanwhile, so a refusal is no failure.
func reportPods(client lab.Client) {
	var pods struct{ Items []object }
	client.Get("/api/v1/pods?fieldSelector=spec.nodeName!=", &pods)
	for _, pod := range pods.Items {
		path := fmt.Sprintf("/api/v1/namespaces/%s/pods/%s", text(pod, "metadata", "namespace"), text(pod, "metadata", "name"))
		switch phase := text(pod, "status", "phase"); {
		case text(pod, "metadata", "deletionTimestamp") != "":
			client.TryRequest(http.MethodDelete, path, lab.JSON, encode(parse(
				`{gracePeriodSeconds: 0, preconditions: {uid: %q}}`, text(pod, "metadata", "uid"))))
		case phase == "Pending":
			client.TryRequest(http.MethodPatch, path+"/status", lab.StrategicPatch, encode(podStatus(pod, "Running")))
		case phase == "Running" && text(pod, "spec", "restartPolicy") != "Always":
			client.TryRequest(http.MethodPatch, path+"/status", lab.StrategicPatch, encode(podStatus(pod, "Succeeded")))
		}
	}
}

// podStatus returns the patch with which a kubelet reports a Pod as Running or Succeeded.
func podStatus(pod object, phase string) object {
	ready, state := "True", parse("running: {startedAt: %q}", now())
	if phase == "Succeeded" {
		ready, state = "False", parse("terminated: {exitCode: 0, finishedAt: %q}", now())
	}
	var containers []object
	for _, container := range entries(pod, "spec", "containers") {
		containers = append(containers, object{"name": container["name"], "image": container["image"], "ready": phase == "Running", "state": state})
	}
	return parse(`{metadata: {uid: %q}, status: {phase: %s, podIP: 192.0.2.1, podIPs: [{ip: 192.0.2.1}], containerStatuses: %s,
		conditions: [{type: Ready, status: %q, lastTransitionTime: %q}, {type: ContainersReady, status: %[4]q}]}}`,
		text(pod, "metadata", "uid"), phase, encode(containers), ready, now())
}
