apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: ledgers.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Ledger
    plural: ledgers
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
            required: [zoneId]
            properties:
              zoneId: {type: string}
              standby: {type: boolean, default: true}
