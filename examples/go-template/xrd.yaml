apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: teams.platform.example.org
spec:
  scope: Cluster
  group: platform.example.org
  names:
    kind: Team
    plural: teams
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
            required: [members]
            properties:
              members:
                type: array
                items: {type: string}
              path: {type: string}
              tags:
                type: object
                additionalProperties: {type: string}
          status:
            type: object
            properties:
              groupArn: {type: string}
