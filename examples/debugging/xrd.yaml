apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: caches.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Cache
    plural: caches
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
              size: {type: string, enum: [small, large], default: small}
              production: {type: boolean, default: false}
          status:
            type: object
            properties:
              address: {type: string}
              # The report of `debug: true` goes here.
              debug: {type: object, x-kubernetes-preserve-unknown-fields: true}
