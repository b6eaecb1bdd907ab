tag: "1"
env: {MODE: test, DEBUG: "1"}
metrics: true
serviceType: ClusterIP
annotations: {}
resources: {}
tolerations: []
pullSecrets: []
priorityClassName: ""
