apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: customers.platform.example.org
spec:
  scope: Cluster
  group: platform.example.org
  names:
    kind: Customer
    plural: customers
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
            required: [customerName, parentFolder]
            properties:
              customerName: {type: string}
              parentFolder: {type: string, description: The id of the folder that holds all customers.}
              apps:
                type: array
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
                    displayName: {type: string}
          status:
            type: object
            properties:
              folderId: {type: string}
