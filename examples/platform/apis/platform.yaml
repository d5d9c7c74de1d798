apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: platforms.aws.example.org
  annotations:
    # Deleting an XRD deletes every XR of its kind.
    helm.sh/resource-policy: keep
spec:
  scope: Namespaced
  group: aws.example.org
  names:
    kind: Platform
    plural: platforms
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
            required: [zones, nodePools]
            properties:
              cidr: {type: string, default: 10.0.0.0/16}
              version: {type: string, default: "1.33"}
              zones:
                type: array
                minItems: 2
                items: {type: string, enum: [a, b, c, d, e, f]}
              nodePools:
                type: object
                additionalProperties:
                  type: object
                  required: [instanceType]
                  properties:
                    instanceType: {type: string}
                    minNodes: {type: integer, minimum: 0, default: 1}
                    maxNodes: {type: integer, minimum: 1, default: 3}
                    spot: {type: boolean, default: false}
              backups: {type: boolean, default: true}
          status:
            type: object
            properties:
              vpcId: {type: string}
              endpoint: {type: string}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: platforms.aws.example.org
spec:
  compositeTypeRef:
    apiVersion: aws.example.org/v1alpha1
    kind: Platform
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
        dirPath: platform
      libraries:
      - fileSystem:
          dirPath: lib
