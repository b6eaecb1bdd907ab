//go:build e2e

package fleet

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// killed is the exit code that a container runtime reports after SIGKILL.
const killed = 137

// A kubelet runs the Pods of a namespace as local processes.
type kubelet struct {
	t      *testing.T
	client lab.Client
	claims map[string]string // the folder of each PersistentVolumeClaim
	victim string            // the index whose first Pod is killed
}

// runJob runs a Job's Pods until the Job has ended, and returns its status and the exit codes of each index.
func (k kubelet) runJob(name string) (batch.JobStatus, map[string][]int) {
	var job batch.Job
	exits := map[string][]int{}
	lab.Await(k.t, "the end of Job "+name, func() bool {
		var pods core.PodList
		k.client.Get(k.pods()+"?fieldSelector=status.phase=Pending&labelSelector="+batch.JobNameLabel+"="+name, &pods)
		for i := range pods.Items {
			pod := &pods.Items[i]
			index := pod.Annotations[batch.JobCompletionIndexAnnotation]
			code := k.run(pod, index == k.victim && exits[index] == nil)
			exits[index] = append(exits[index], code)
			k.report(pod, code)
		}
		k.client.Get("/apis/batch/v1/namespaces/"+k.client.Namespace+"/jobs/"+name, &job)
		return outcome(job.Status) != ""
	})
	return job.Status, exits
}

func outcome(status batch.JobStatus) batch.JobConditionType {
	for _, c := range status.Conditions {
		if (c.Type == batch.JobComplete || c.Type == batch.JobFailed) && c.Status == core.ConditionTrue {
			return c.Type
		}
	}
	return ""
}

func (k kubelet) pods() string { return "/api/v1/namespaces/" + k.client.Namespace + "/pods" }

func (k kubelet) run(pod *core.Pod, kill bool) int {
	cmd := k.command(pod)
	if kill {
		killMidway(k.t, cmd)
		return killed
	}
	out, err := cmd.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		must(k.t, err)
	}
	k.t.Logf("%s: %s: %v\n%s", pod.Name, cmd, cmd.ProcessState, out[:min(len(out), 500)])
	return cmd.ProcessState.ExitCode()
}

// killMidway kills a scan once it has reported on its first cluster. Its stdout is a full pipe, so it cannot end sooner.
func killMidway(t *testing.T, cmd *exec.Cmd) {
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	defer w.Close()
	for n := 1; n > 0; n, _ = w.Write(bytes.Repeat([]byte{0}, 1<<20)) {
		must(t, w.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	}
	cmd.Stdout = w
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	defer time.AfterFunc(time.Minute, func() { stderr.Close() }).Stop()
	midway := false
	for lines := bufio.NewScanner(stderr); !midway && lines.Scan(); {
		midway = strings.HasPrefix(lines.Text(), "cluster ")
	}
	must(t, cmd.Process.Kill())
	if err := cmd.Wait(); !midway || cmd.ProcessState.Exited() {
		t.Fatalf("%s was not killed midway: %v", cmd, err)
	}
}

// command returns the Pod's one container, with its variables expanded and its mounts mapped to local folders.
func (k kubelet) command(pod *core.Pod) *exec.Cmd {
	container := pod.Spec.Containers[0]
	volumes := map[string]string{}
	for _, v := range pod.Spec.Volumes {
		if v.EmptyDir != nil {
			volumes[v.Name] = k.t.TempDir()
		} else {
			volumes[v.Name] = k.claims[v.PersistentVolumeClaim.ClaimName]
		}
	}
	paths := []string{"/lacuna", lab.Lacuna(k.t)} // where the Dockerfile puts it
	for _, mount := range container.VolumeMounts {
		paths = append(paths, mount.MountPath, volumes[mount.Name])
	}
	local := strings.NewReplacer(paths...)

	values, env := map[string]string{}, []string{}
	for _, v := range container.Env {
		if values[v.Name] = expand(v.Value, values); v.ValueFrom != nil {
			values[v.Name] = k.field(pod, v.ValueFrom.FieldRef.FieldPath)
		}
		env = append(env, v.Name+"="+local.Replace(values[v.Name]))
	}
	var args []string
	for _, arg := range append(container.Command, container.Args...) {
		args = append(args, local.Replace(expand(arg, values)))
	}
	cmd := exec.CommandContext(k.t.Context(), args[0], args[1:]...)
	cmd.Env, cmd.Dir = env, k.t.TempDir()
	return cmd
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) if NAME is defined, and $$ with $.
func expand(text string, values map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := values[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

// field is the part of the downward API that the Job controller uses.
func (k kubelet) field(pod *core.Pod, path string) string {
	switch prefix, key, _ := strings.Cut(strings.TrimSuffix(path, "']"), "['"); prefix {
	case "metadata.labels":
		return pod.Labels[key]
	case "metadata.annotations":
		return pod.Annotations[key]
	}
	k.t.Fatalf("this kubelet does not know the field %s", path)
	return ""
}

func (k kubelet) report(pod *core.Pod, code int) {
	status := core.PodStatus{Phase: core.PodSucceeded, ContainerStatuses: []core.ContainerStatus{{
		Name:  pod.Spec.Containers[0].Name,
		State: core.ContainerState{Terminated: &core.ContainerStateTerminated{ExitCode: int32(code), FinishedAt: meta.Now()}},
	}}}
	if code != 0 {
		status.Phase = core.PodFailed
	}
	patch, err := json.Marshal(map[string]core.PodStatus{"status": status})
	must(k.t, err)
	k.client.Request(http.MethodPatch, k.pods()+"/"+pod.Name+"/status", lab.MergePatch, string(patch))
}
