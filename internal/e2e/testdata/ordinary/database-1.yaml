apiVersion: lab.example/v1beta1
kind: Database
metadata: {name: orders}
spec:
  owner: null
  port: 5432
  tags: [gold, eu]
  labels: {team: shop, cost: high}
  settings: {rules: [{name: a}, {name: a}, {}], unset: null}
  extra: {apiVersion: v1, kind: ConfigMap, metadata: {name: extra, creationTimestamp: null}, data: {a: b}}
  windows: [{name: night, day: mon}, {name: night, day: tue}]
  users: [{name: app}, {name: app, host: office, role: writer}, {name: report}]
status: {phase: Requested}
