//go:build linux

package main

import (
	"bufio"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

var epoch = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

func uid(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

// A story is a made-up run of kubectl apply on Deployments, which a log or a snapshot can tell.
type story struct {
	applies iter.Seq[apply]
	planted planted
}

// An apply is one write. Its image's tag is its generation, and generation 1 creates the Deployment.
type apply struct {
	app, generation int
	declared        []core.EnvVar // in the manifest
	erased          int           // how many of those, from the first on, the patch deletes
}

func variables(n int) []core.EnvVar {
	env := make([]core.EnvVar, n)
	for i := range env {
		env[i] = core.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: fmt.Sprint("value-", i)}
	}
	return env
}

// withTwins repeats the first n names, with another value.
func withTwins(env []core.EnvVar, n int) []core.EnvVar {
	twins := slices.Clone(env[:n])
	for i := range twins {
		twins[i].Value = "another"
	}
	return slices.Concat(env, twins)
}

// manyRevisions has a duplicate, so that the object is judged.
func manyRevisions(n int) story {
	env := withTwins(variables(4), 1)
	return story{func(yield func(apply) bool) {
		for i := 1; i <= n && yield(apply{generation: i, declared: env}); {
			i++
		}
	}, planted{duplicates: 1}}
}

func longList(n int) story { return story{twice(1, variables(n), variables(n), 0), planted{}} }

func longListOfTwins(n int) story {
	env := withTwins(variables(n/2), n/2)
	return story{twice(1, env, env, 0), planted{duplicates: 1}}
}

func longListErased(n int) story {
	return story{twice(1, withTwins(variables(n/2), n/2), variables(n/2), n/2), planted{erasures: 1}}
}

func allErased(n int) story {
	return story{twice(n, withTwins(variables(8), 1), variables(8), 1), planted{erasures: n}}
}

// twice creates some Deployments with one list, and applies another to each.
func twice(count int, first, second []core.EnvVar, erased int) iter.Seq[apply] {
	return func(yield func(apply) bool) {
		for app := 0; app < count && yield(apply{app, 1, first, 0}) && yield(apply{app, 2, second, erased}); {
			app++
		}
	}
}

// stored is the Deployment after the write.
func (a apply) stored() *apps.Deployment {
	name := fmt.Sprint("app-", a.app)
	labels := map[string]string{"app": name}
	d := &apps.Deployment{
		TypeMeta: meta.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: meta.ObjectMeta{Namespace: "shop", Name: name},
		Spec: apps.DeploymentSpec{Selector: &meta.LabelSelector{MatchLabels: labels}, Template: core.PodTemplateSpec{
			ObjectMeta: meta.ObjectMeta{Labels: labels},
			Spec:       core.PodSpec{Containers: []core.Container{{Name: "app", Image: fmt.Sprint("app:", a.generation), Env: a.declared}}},
		}},
	}
	d.Annotations = map[string]string{core.LastAppliedConfigAnnotation: string(marshal(d))}
	d.UID, d.Generation, d.CreationTimestamp = types.UID(uid(a.app)), int64(a.generation), meta.NewTime(epoch)
	d.Spec.Template.Spec.Containers[0].Env = a.declared[a.erased:]
	return d
}

// patch is what kubectl sends to reach d.
func (a apply) patch(d *apps.Deployment) object {
	container := object{"name": "app", "image": d.Spec.Template.Spec.Containers[0].Image}
	if a.erased > 0 {
		var order, deletes []object
		for i, v := range a.declared {
			if order = append(order, object{"name": v.Name}); i < a.erased {
				deletes = append(deletes, object{"$patch": "delete", "name": v.Name})
			}
		}
		container["$setElementOrder/env"], container["env"] = order, deletes
	}
	pod := object{"$setElementOrder/containers": []object{{"name": "app"}}, "containers": []object{container}}
	return object{"metadata": object{"annotations": d.Annotations}, "spec": object{"template": object{"spec": pod}}}
}

func (s story) revisions(yield func(revision) bool) {
	var r revision
	for a := range s.applies {
		if r.number++; a.generation == 1 {
			r.created = r.number
		}
		d := a.stored()
		envelope := runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: d.APIVersion, Kind: d.Kind}, Raw: must(d.Marshal())}
		r.key, r.value = []byte("/registry/deployments/shop/"+d.Name), append([]byte("k8s\x00"), must(envelope.Marshal())...)
		if !yield(r) {
			return
		}
	}
}

func (s story) writeLog(path string) {
	writeFile(path, func(w *bufio.Writer) {
		number := 0
		for a := range s.applies {
			number++
			d := a.stored()
			verb, uri, code, request := "patch", "/"+d.Name, 200, marshal(a.patch(d))
			if a.generation == 1 {
				sent := *d
				sent.UID, sent.Generation, sent.CreationTimestamp = "", 0, meta.Time{}
				verb, uri, code, request = "create", "", 201, marshal(&sent)
			}
			d.ResourceVersion = strconv.Itoa(number)
			fmt.Fprintf(w, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":%q,"stage":"ResponseComplete",`+
				`"requestURI":"/apis/apps/v1/namespaces/shop/deployments%s?fieldManager=kubectl-client-side-apply","verb":%q,"user":{"username":"alice"},"userAgent":"kubectl/v1.34.3",`+
				`"objectRef":{"resource":"deployments","namespace":"shop","name":%q,"apiGroup":"apps","apiVersion":"v1"},"responseStatus":{"code":%d},`+
				`"requestObject":%s,"responseObject":%s,"requestReceivedTimestamp":%[8]q,"stageTimestamp":%[8]q}`+"\n",
				uid(number), uri, verb, d.Name, code, request, marshal(d), epoch.Add(time.Duration(number)*time.Second).Format(meta.RFC3339Micro))
		}
	})
}
