apiVersion: lab.example/v1
kind: Database
metadata: {name: orders}
spec:
  port: sql
  tags: [eu]
  labels: {team: shop}
  backup: {bucket: cold}
  windows: [{name: weekend, day: sun}]
  users: [{name: app}, {name: audit}]
