apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: firewalls.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Firewall
    plural: firewalls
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
              tier: {type: string, enum: [web, data], default: web}
