apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, imagePullSecrets: [{name: registry}, {name: old-registry}], automountServiceAccountToken: true}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web, annotations: null}, data: {mode: test, empty: "", banner: sale}, binaryData: {icon: AAEC}}
- {apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {password: first, blank: ""}, data: {user: d2Vi}}
- {apiVersion: v1, kind: Secret, metadata: {name: web-token, annotations: {kubernetes.io/service-account.name: web}}, type: kubernetes.io/service-account-token}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, labels: {app: web, tier: front}}
  spec:
    replicas: 2
    paused: false
    minReadySeconds: 0
    strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
    selector: {matchLabels: {app: web}}
    template:
      metadata: {creationTimestamp: null, labels: {app: web}, annotations: {}}
      spec:
        serviceAccount: web
        hostNetwork: false
        nodeSelector: {}
        priorityClassName: important
        securityContext: {runAsUser: 0, runAsNonRoot: false}
        hostAliases: [{ip: 192.0.2.7, hostnames: [legacy]}]
        tolerations: [{key: spot, operator: Exists}, {key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 0}]
        topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 3, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash]}
        initContainers: [{name: migrate, image: "web:1", args: [-v, -v], env: [{name: MODE, value: init}]}]
        containers:
        - name: web
          image: "web:1"
          ports: [{name: http, containerPort: 8080, hostPort: 0}, {name: debug, containerPort: 6060}]
          envFrom: [{configMapRef: {name: web}}, {secretRef: {name: web, optional: false}, prefix: ""}]
          env:
          - {name: MODE, value: test}
          - {name: EMPTY, value: ""}
          - {name: DEBUG, value: "1"}
          - {name: PASSWORD, value: first}
          - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
          resources: {requests: {cpu: 0.25, memory: 1024Mi}, limits: {memory: 1.5Gi}}
          readinessProbe: {httpGet: {port: http, path: /}, initialDelaySeconds: 0}
          volumeMounts: [{name: conf, mountPath: /etc/web, readOnly: false}, {name: conf, mountPath: /etc/icon, subPath: icon}]
        - {name: logs, image: "logs:1", resources: {}, env: [{name: MODE, value: tail}]}
        volumes: [{name: conf, configMap: {name: web, defaultMode: 0644}}, {name: scratch, emptyDir: null}]
- apiVersion: v1
  kind: Service
  metadata: {name: web}
  spec:
    type: LoadBalancer
    clusterIP: ""
    externalTrafficPolicy: Local
    loadBalancerSourceRanges: [192.0.2.0/24]
    sessionAffinity: ClientIP
    selector: {app: web}
    ports: [{name: http, port: 80, targetPort: http, nodePort: 30080}, {name: debug, port: 6060}]
- apiVersion: v1
  kind: Service
  metadata: {name: dns}
  spec:
    selector: {app: dns}
    ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53, protocol: TCP}, {name: metrics, port: 9153, nodePort: null}]
- {apiVersion: v1, kind: Service, metadata: {name: payments}, spec: {type: ExternalName, externalName: payments.example}}
- {apiVersion: v1, kind: Service, metadata: {name: legacy}, spec: {ports: [{port: 5432}]}}
- apiVersion: v1
  kind: Endpoints
  metadata: {name: legacy}
  subsets: [{addresses: [{ip: 192.0.2.21}], ports: [{port: 5432}]}, {addresses: [{ip: 192.0.2.20}], ports: [{port: 5432}]}]
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web}
  spec:
    tls: [{hosts: [shop.example], secretName: tls}]
    rules:
    - {host: shop.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}]}}
    - {host: shop.example, http: {paths: [{path: /debug, pathType: Exact, backend: {service: {name: web, port: {number: 6060}}}}]}}
- apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  metadata: {name: web}
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 1, maxReplicas: 5, targetCPUUtilizationPercentage: 70}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 0, selector: {matchLabels: {app: web}}}}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: web}
  spec: {podSelector: {}, ingress: [{}], egress: [{to: [], ports: [{port: 53, protocol: UDP}, {port: 53}]}]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: web}
  rules: [{apiGroups: [""], resources: [configmaps], verbs: [get], resourceNames: []}, {apiGroups: [""], resources: [secrets], verbs: [get]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: web}
  roleRef: {apiGroup: "", kind: Role, name: web}
  subjects: [{kind: ServiceAccount, name: web}, {kind: User, name: intern}]
