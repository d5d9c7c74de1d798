apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: queues.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Queue
    plural: queues
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [region]
            properties:
              region: {type: string}
              attempts: {type: integer, minimum: 1, default: 5}
