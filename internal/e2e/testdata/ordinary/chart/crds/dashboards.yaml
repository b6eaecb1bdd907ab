apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dashboards.lab.example}
spec:
  group: lab.example
  scope: Namespaced
  names: {kind: Dashboard, plural: dashboards}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              folder: {type: string}
              panels:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [title]
                items: {type: object, required: [title], properties: {title: {type: string}, width: {type: integer, default: 6}}}
