apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: networks.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Network
    plural: networks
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
            required: [region, zones]
            properties:
              region: {type: string}
              cidr: {type: string, default: 10.0.0.0/16}
              zones:
                type: array
                items: {type: string, enum: [a, b, c, d, e, f]}
          status:
            type: object
            properties:
              vpcId: {type: string}
              subnetIds:
                type: array
                items: {type: string}
