apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: storages.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Storage
    plural: storages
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
              versioned: {type: boolean, default: false}
              tags:
                type: object
                additionalProperties: {type: string}
          status:
            type: object
            properties:
              arn: {type: string}
