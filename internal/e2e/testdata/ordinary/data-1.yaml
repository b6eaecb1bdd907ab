apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Service, metadata: {name: store}, spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: store}, ports: [{name: sql, port: 5432}]}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: store}
  spec:
    replicas: 2
    serviceName: store
    updateStrategy: {rollingUpdate: {partition: 0}}
    selector: {matchLabels: {app: store}}
    template:
      metadata: {labels: {app: store}}
      spec:
        containers:
        - {name: store, image: "store:1", env: [{name: WAL, value: minimal}, {name: TRACE, value: "1"}], volumeMounts: [{name: data, mountPath: /data}]}
    volumeClaimTemplates:
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: backups, finalizers: [lab.example/backup]}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: ""}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent}
  spec:
    selector: {matchLabels: {app: agent}}
    template:
      metadata: {labels: {app: agent}, annotations: {container.apparmor.security.beta.kubernetes.io/agent: unconfined}}
      spec:
        hostNetwork: true
        tolerations: [{operator: Exists}, {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}]
        containers:
        - name: agent
          image: "agent:1"
          ports: [{name: tcp, containerPort: 7946, protocol: TCP}, {name: udp, containerPort: 7946, protocol: UDP}]
          env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}, {name: VERBOSE, value: "1"}]
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: backup}
  spec:
    schedule: "* * * * *"
    suspend: false
    jobTemplate:
      metadata: {creationTimestamp: null}
      spec:
        template:
          spec:
            restartPolicy: OnFailure
            containers: [{name: backup, image: "backup:1", env: [{name: BUCKET, value: a}, {name: DRY_RUN, value: "1"}]}]
- apiVersion: batch/v1
  kind: Job
  metadata: {name: seed}
  spec:
    completions: 2
    completionMode: Indexed
    backoffLimit: 0
    template: {spec: {restartPolicy: Never, containers: [{name: seed, image: "seed:1"}]}}
- apiVersion: v1
  kind: Pod
  metadata: {name: shell}
  spec:
    runtimeClassName: sandbox
    tolerations: [{key: sandbox, operator: Exists, effect: NoSchedule}]
    schedulingGates: [{name: lab.example/approval}]
    containers: [{name: shell, image: "shell:1", stdin: true, tty: false}]
- apiVersion: v1
  kind: ReplicationController
  metadata: {name: old}
  spec: {template: {metadata: {labels: {app: old}}, spec: {containers: [{name: old, image: "old:1"}]}}}
