apiVersion: apps/v1
kind: Deployment
metadata: {name: api, finalizers: [lab.example/mesh]}
spec:
  template:
    spec:
      containers: [{name: proxy, image: "proxy:1"}, {name: api, env: [{name: PROXY, value: localhost}]}]
