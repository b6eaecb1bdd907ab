apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, imagePullSecrets: [{name: registry}]}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {mode: live}}
- {apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {password: second}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, labels: {app: web}}
  spec:
    strategy: {type: Recreate, rollingUpdate: null}
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        serviceAccountName: web
        hostAliases: []
        tolerations: [{key: reserved, operator: Exists}]
        initContainers: [{name: logs, image: "logs:2", restartPolicy: Always}]
        containers:
        - name: web
          image: "web:2"
          ports: [{name: http, containerPort: 8000}]
          envFrom: [{secretRef: {name: web}}]
          env:
          - {name: PASSWORD, valueFrom: {secretKeyRef: {name: web, key: password}}}
          - {name: RUN_MODE, value: live}
          - {name: EMPTY}
          resources: {requests: {cpu: 250m}}
          readinessProbe: {tcpSocket: {port: http}}
          volumeMounts: [{name: conf, mountPath: /etc/shop}]
        volumes: [{name: conf, projected: {sources: [{configMap: {name: web}}, {secret: {name: web}}]}}]
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: ClusterIP, selector: {app: web}, ports: [{name: http, port: 8080, targetPort: http}]}}
- apiVersion: v1
  kind: Service
  metadata: {name: dns, labels: {scraped: "no"}}
  spec:
    selector: {app: dns}
    ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53, protocol: TCP}]
- {apiVersion: v1, kind: Service, metadata: {name: payments}, spec: {type: NodePort, selector: {app: payments}, ports: [{port: 443}]}}
- {apiVersion: v1, kind: Service, metadata: {name: legacy}, spec: {type: ExternalName, externalName: db.example}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web}
  spec:
    rules: [{host: www.shop.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 8080}}}}]}}]
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: web}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
    minReplicas: 2
    maxReplicas: 6
    metrics:
    - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 0.5Gi}}}
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}
    behavior: {scaleDown: {stabilizationWindowSeconds: 0}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 100%, selector: {matchLabels: {app: web}}}}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: web}
  spec: {podSelector: {matchLabels: {app: web}}, policyTypes: [Ingress, Egress], ingress: [{from: [{namespaceSelector: {}}]}], egress: []}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, watch]}]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: web}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: web}
  subjects: [{kind: ServiceAccount, name: web}]
