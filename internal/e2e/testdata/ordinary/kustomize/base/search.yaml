apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
      - name: search
        image: search
        envFrom: [{configMapRef: {name: search}}]
        env: [{name: HEAP, value: 1g}, {name: DEBUG, value: "1"}]
      - {name: profiler, image: profiler}
