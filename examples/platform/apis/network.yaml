apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: networks.aws.example.org
  annotations:
    # Deleting an XRD deletes every XR of its kind.
    helm.sh/resource-policy: keep
spec:
  scope: Namespaced
  group: aws.example.org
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
            required: [cidr, zones]
            properties:
              cidr: {type: string}
              zones:
                type: array
                minItems: 2
                items: {type: string, enum: [a, b, c, d, e, f]}
          status:
            type: object
            properties:
              vpcId: {type: string}
              privateSubnetIds: {type: array, items: {type: string}}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: networks.aws.example.org
spec:
  compositeTypeRef:
    apiVersion: aws.example.org/v1alpha1
    kind: Network
  mode: Pipeline
  pipeline:
  - step: environment
    functionRef:
      name: function-environment-configs
    input:
      apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
      kind: Input
      spec:
        environmentConfigs:
        - type: Reference
          ref:
            name: aws
  - step: compose
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      fileSystem:
        dirPath: network
      libraries:
      - fileSystem:
          dirPath: lib
