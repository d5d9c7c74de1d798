apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: tenants.platform.example.org
spec:
  scope: Cluster
  group: platform.example.org
  names:
    kind: Tenant
    plural: tenants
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
            required: [environments, group]
            properties:
              environments:
                type: array
                items: {type: string}
              group: {type: string, description: The group whose members may edit.}
              maxPods: {type: integer, default: 50}
