apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: applications.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Application
    plural: applications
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
            required: [image]
            properties:
              image: {type: string}
              replicas: {type: integer, minimum: 0, default: 2}
              port: {type: integer, default: 8080}
              env:
                type: object
                additionalProperties: {type: string}
              database: {type: string, description: A Database in the same namespace.}
              host: {type: string, description: "With a host name, the application gets an Ingress."}
          status:
            type: object
            properties:
              availableReplicas: {type: integer}
