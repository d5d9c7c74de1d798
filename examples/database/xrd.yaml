apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: databases.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Database
    plural: databases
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
              storageGB: {type: integer, minimum: 20, default: 20}
              version: {type: string, default: "17"}
          status:
            type: object
            properties:
              address: {type: string}
