apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.lab.example, creationTimestamp: null}
spec:
  group: lab.example
  scope: Namespaced
  preserveUnknownFields: false
  names: {kind: Database, plural: databases, shortNames: [db]}
  versions:
  - name: v1beta1
    served: true
    storage: true
    deprecated: false
    subresources: &subresources {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
    additionalPrinterColumns: [{name: Engine, type: string, jsonPath: .spec.engine, priority: 0}]
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          metadata: {type: object}
          spec:
            type: object
            x-kubernetes-validations: [{rule: self.replicas >= 0}]
            properties:
              engine: {type: string, default: postgres, nullable: false}
              replicas: {type: integer, default: 1, minimum: 0}
              owner: {type: string, nullable: true}
              port: {x-kubernetes-int-or-string: true}
              backup: {type: object, default: {}, properties: {keep: {type: integer, default: 7}, bucket: {type: string}}}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              labels: {type: object, additionalProperties: {type: string}}
              settings: {type: object, x-kubernetes-preserve-unknown-fields: true}
              extra: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
              windows: {type: array, items: {type: object, properties: {name: {type: string}, day: {type: string}}}}
              users:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name, host]
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, host: {type: string, default: any}, role: {type: string, default: reader}}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
  - {name: v1, served: true, storage: false, subresources: *subresources, schema: *schema}
status: {acceptedNames: {kind: "", plural: ""}, conditions: [], storedVersions: []}
