apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: clusters.aws.example.org
  annotations:
    # Deleting an XRD deletes every XR of its kind.
    helm.sh/resource-policy: keep
spec:
  scope: Namespaced
  group: aws.example.org
  names:
    kind: Cluster
    plural: clusters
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
            required: [version, subnetIds, nodePools]
            properties:
              version: {type: string}
              subnetIds: {type: array, items: {type: string}}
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
          status:
            type: object
            properties:
              name: {type: string}
              endpoint: {type: string}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: clusters.aws.example.org
spec:
  compositeTypeRef:
    apiVersion: aws.example.org/v1alpha1
    kind: Cluster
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
        dirPath: cluster
      libraries:
      - fileSystem:
          dirPath: lib
