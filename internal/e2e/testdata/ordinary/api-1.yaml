apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 2
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      tolerations: [{key: spot, operator: Exists}]
      containers:
      - name: api
        image: "api:1"
        ports: [{containerPort: 80}, {containerPort: 9090}]
        env: [{name: A, value: "1"}, {name: B, value: "2"}]
