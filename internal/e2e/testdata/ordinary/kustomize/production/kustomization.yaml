resources: [../base]
labels: [{pairs: {stage: production}}]
replicas: [{name: search, count: 2}]
configMapGenerator: [{name: search, behavior: merge, literals: [SHARDS=8]}]
patches:
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: search}
    spec:
      template:
        spec:
          containers:
          - {name: profiler, $patch: delete}
          - {name: search, env: [{name: DEBUG, $patch: delete}, {name: HEAP, value: 8g}]}
