//go:build e2e

package e2e

import (
	"reflect"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// A kind is a type of object that the differential test edits.
type kind struct {
	shape      reflect.Type
	apiVersion string
	resource   string
	namespace  string // empty if it has none
	base       string // the least that makes it valid; NAME is the object's name
}

func (k *kind) name() string { return k.shape.Name() }

func (k *kind) custom() bool { return k.apiVersion == "lab.example/v1" }

func (k *kind) collection() string {
	path := "/apis/" + k.apiVersion
	if k.apiVersion == "v1" {
		path = "/api/v1"
	}
	if k.namespace != "" {
		path += "/namespaces/" + k.namespace
	}
	return path + "/" + k.resource
}

func (k *kind) manifest(name string) object {
	head := parse("{apiVersion: %s, kind: %s, metadata: {name: %s}}", k.apiVersion, k.name(), name)
	return overlay(head, parse("%s", strings.ReplaceAll(k.base, "NAME", name)))
}

// disks returns a volume for each number that a mount or a device can have.
func disks() string {
	var volumes []object
	for n := 1; n <= 9; n++ {
		volumes = append(volumes, numbered(`{name: disk#, persistentVolumeClaim: {claimName: disk#}}`, n))
	}
	return encode(volumes)
}

var (
	podSpec     = `containers: [{name: app, image: app}], volumes: ` + disks()
	podTemplate = `template: {metadata: {labels: {app: NAME}}, spec: {` + podSpec + `}}`
	selectedPod = `selector: {matchLabels: {app: NAME}}, ` + podTemplate
)

// Pods and Jobs are left out, since their lists cannot be changed.
var kinds = []*kind{
	{reflect.TypeFor[appsv1.Deployment](), "apps/v1", "deployments", "default", `spec: {replicas: 0, ` + selectedPod + `}`},
	{reflect.TypeFor[appsv1.StatefulSet](), "apps/v1", "statefulsets", "default", `spec: {replicas: 0, ` + selectedPod + `}`},
	{reflect.TypeFor[appsv1.ReplicaSet](), "apps/v1", "replicasets", "default", `spec: {replicas: 0, ` + selectedPod + `}`},
	{reflect.TypeFor[appsv1.DaemonSet](), "apps/v1", "daemonsets", "default", `spec: {` + selectedPod + `}`},
	{reflect.TypeFor[batchv1.CronJob](), "batch/v1", "cronjobs", "default",
		`spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, ` + podSpec + `}}}}}`},
	{reflect.TypeFor[corev1.ReplicationController](), "v1", "replicationcontrollers", "default", `spec: {replicas: 0, ` + podTemplate + `}`},
	{reflect.TypeFor[corev1.PodTemplate](), "v1", "podtemplates", "default", podTemplate},
	{reflect.TypeFor[corev1.Service](), "v1", "services", "default", `spec: {ports: [{port: 80}]}`},
	{reflect.TypeFor[corev1.ServiceAccount](), "v1", "serviceaccounts", "default", `{}`},
	{reflect.TypeFor[rbacv1.Role](), "rbac.authorization.k8s.io/v1", "roles", "default", `{}`},
	{reflect.TypeFor[storagev1.CSINode](), "storage.k8s.io/v1", "csinodes", "", `spec: {drivers: []}`},
	{reflect.TypeFor[admissionv1.MutatingWebhookConfiguration](), "admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations", "", `{}`},
	{reflect.TypeFor[admissionv1.ValidatingWebhookConfiguration](), "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", "", `{}`},
	{reflect.TypeFor[admissionv1.ValidatingAdmissionPolicy](), "admissionregistration.k8s.io/v1", "validatingadmissionpolicies", "",
		`spec: {validations: [{expression: "true"}], matchConstraints: {resourceRules: [{apiGroups: [none.example], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]}}`},
	{reflect.TypeFor[Gateway](), "lab.example/v1", "gateways", "default", `spec: {class: edge}`},
	{reflect.TypeFor[Fleet](), "lab.example/v1", "fleets", "", `spec: {class: edge}`},
}

// These mirror testdata/differential-crds.yaml, with list-map keys as merge keys, so that one walk serves all kinds.
type (
	Gateway struct {
		Spec struct {
			Routes    []Route    `json:"routes"    patchMergeKey:"name"`
			Listeners []Listener `json:"listeners" patchMergeKey:"port,protocol"`
			Filters   []Filter   `json:"filters"`
		} `json:"spec"`
	}
	Fleet struct {
		Spec struct {
			Zones []Zone `json:"zones" patchMergeKey:"zone"`
		} `json:"spec"`
	}
	Zone struct {
		Members []Member `json:"members" patchMergeKey:"id"`
	}
	Route    struct{}
	Listener struct{}
	Filter   struct{}
	Member   struct{}
)

// A sample makes valid entries of one type. In its YAML, # is the entry's number.
type sample struct {
	yaml string
	// variants turn an entry into another one with the same merge key.
	variants []string
}

func (s sample) entry(n int) object { return numbered(s.yaml, n) }

func numbered(yaml string, n int) object {
	return parse("%s", strings.ReplaceAll(yaml, "#", strconv.Itoa(n)))
}

// A webhook with no rules is never called. Its Service does not exist either.
var webhook = sample{
	`{name: hook#.lab.example, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: 5, clientConfig: {service: {namespace: default, name: none}}}`,
	[]string{`timeoutSeconds: 9`},
}

// samples are by the name of the entry's Go type.
var samples = map[string]sample{
	"Container":                {`{name: box#, image: "box:#"}`, []string{`image: other`}},
	"ContainerPort":            {`{name: tcp#, containerPort: 800#, protocol: TCP}`, []string{`name: other#`, `{name: udp#, protocol: UDP}`}},
	"CSINodeDriver":            {`{name: disk#.lab.example, nodeID: node#}`, nil},
	"EnvVar":                   {`{name: VAR_#, value: first#}`, []string{`value: other`}},
	"HostAlias":                {`{ip: 10.0.0.1#, hostnames: [host#]}`, []string{`hostnames: [other]`}},
	"LocalObjectReference":     {`{name: registry#}`, nil},
	"MatchCondition":           {`{name: when#, expression: "# >= 0"}`, []string{`expression: "true"`}},
	"MutatingWebhook":          webhook,
	"ObjectReference":          {`{name: token#}`, nil}, // a ServiceAccount keeps only the name
	"OwnerReference":           {`{apiVersion: none.example/v1, kind: Nothing, name: owner#, uid: uid-#}`, []string{`name: other`}},
	"PodResourceClaim":         {`{name: gpu#, resourceClaimName: claim#}`, []string{`resourceClaimName: other`}},
	"PodSchedulingGate":        {`{name: lab.example/gate#}`, nil},
	"PolicyRule":               {`{apiGroups: [lab.example], resources: [things#], verbs: [get]}`, nil},
	"ServicePort":              {`{name: tcp#, port: 800#, protocol: TCP}`, []string{`{name: udp#, protocol: UDP}`}},
	"Toleration":               {`{key: taint#, operator: Exists}`, nil},
	"TopologySpreadConstraint": {`{topologyKey: zone#, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}`, []string{`whenUnsatisfiable: ScheduleAnyway`}},
	"ValidatingWebhook":        webhook,
	"Variable":                 {`{name: var#, expression: "# + 1"}`, []string{`expression: "0"`}},
	"Volume":                   {`{name: conf#, configMap: {name: conf#}}`, []string{`configMap: {name: other}`}},
	"VolumeDevice":             {`{name: disk#, devicePath: /dev/disk#}`, nil},
	"VolumeMount":              {`{name: disk#, mountPath: /mnt/#, subPath: part#}`, []string{`subPath: other`}},

	"Filter":   {`{header: x-#, action: drop}`, nil},
	"Listener": {`{port: 800#, protocol: TCP, host: host#}`, nil},
	"Member":   {`{id: 1#, address: host#}`, nil},
	"Route":    {`{name: route#, backend: service#}`, nil},
	"Zone":     {`{zone: zone#, tier: tier#}`, nil},
}

// notEditable are the types of keyed lists that no manifest for this server can hold.
var notEditable = []string{"EphemeralContainer", "EvictionResponder", "WorkloadPodGroupResourceClaim"}

// secondKeys tell apart entries that share a merge key, so that the pair is valid.
var secondKeys = []string{"protocol", "whenUnsatisfiable"}
