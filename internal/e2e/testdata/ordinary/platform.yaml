apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: shop, pod-security.kubernetes.io/warn: baseline}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: data, creationTimestamp: null}, spec: {}, status: {}}
- {apiVersion: v1, kind: Namespace, metadata: {name: tools}, spec: {finalizers: [kubernetes]}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: important}, value: 1000, globalDefault: false, description: ""}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: local, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
  provisioner: kubernetes.io/no-provisioner
  allowVolumeExpansion: true
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
  spec: {controller: lab.example/edge}
- apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: sandbox}
  handler: sandbox
  overhead: {podFixed: {cpu: 0.05}}
  scheduling: {tolerations: [{key: sandbox, operator: Exists}]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: monitoring}
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {lab.example/monitoring: "true"}}]}
  rules: []
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: monitoring-pods
    namespace: tools # charts often give a namespace to an object that has none
    labels: {lab.example/monitoring: "true", rbac.authorization.k8s.io/aggregate-to-view: "true"}
  rules:
  - {apiGroups: [""], resources: [pods, pods], verbs: [get, list]}
  - {apiGroups: [lab.example], resources: [databases], verbs: [get]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: monitoring}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: monitoring}
  subjects: [{kind: ServiceAccount, name: default, namespace: tools, apiGroup: ""}, {kind: Group, name: sre}]
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: budget, namespace: shop}
  spec: {hard: {pods: 100, requests.cpu: 40.5, requests.memory: 65536Mi, count/jobs.batch: "20"}}
- apiVersion: v1
  kind: LimitRange
  metadata: {name: defaults, namespace: shop}
  spec: {limits: [{type: Container, default: {cpu: 1, memory: 0.5Gi}, defaultRequest: {cpu: 0.1}}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: {name: replica-limit}
  spec:
    matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]}
    variables: [{name: replicas, expression: object.spec.replicas}]
    validations: [{expression: variables.replicas < 50}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: {name: replica-limit}
  spec: {policyName: replica-limit, validationActions: [Deny]}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-a}, spec: {storageClassName: local, capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /srv/a}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-b}, spec: {storageClassName: local, capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /srv/b}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-c}, spec: {storageClassName: local, capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /srv/c, type: ""}}}
