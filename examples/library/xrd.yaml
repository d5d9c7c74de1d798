apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: identities.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Identity
    plural: identities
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
            required: [team, service]
            properties:
              team: {type: string}
              service: {type: string, description: The AWS service that may assume the role.}
              tags:
                type: object
                additionalProperties: {type: string}
