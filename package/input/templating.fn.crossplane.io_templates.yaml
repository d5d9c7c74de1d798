# Generated from src/fn_templating/function/input.py by tools/generate_crd.py. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: templates.templating.fn.crossplane.io
spec:
  group: templating.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: Template
    plural: templates
    singular: template
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: Renders Jinja2 templates over the observed composite resource and its composed resources.
        properties:
          apiVersion:
            type: string
          configMap:
            description: Templates in a ConfigMap, one to a key.
            properties:
              keys:
                description: Render only these keys. The others can still be imported.
                items:
                  type: string
                type: array
              matchLabels:
                additionalProperties:
                  type: string
                description: Labels that exactly one ConfigMap in the namespace has.
                minProperties: 1
                type: object
              name:
                description: Its name. Needs Crossplane v2.
                minLength: 1
                type: string
              namespace:
                description: The ConfigMap's namespace.
                minLength: 1
                type: string
              sha256:
                description: Refuse the ConfigMap unless its data has this digest.
                pattern: ^[0-9a-fA-F]{64}$
                type: string
            required:
            - namespace
            type: object
          debug:
            default: false
            description: Write a report to the XR's status.debug, which the XRD must declare.
            type: boolean
          delims:
            description: Other delimiters, for Compositions inside Helm charts.
            properties:
              blockLeft:
                default: '{%'
                description: Opens a statement.
                minLength: 1
                type: string
              blockRight:
                default: '%}'
                description: Closes a statement.
                minLength: 1
                type: string
              commentLeft:
                default: '{#'
                description: Opens a comment.
                minLength: 1
                type: string
              commentRight:
                default: '#}'
                description: Closes a comment.
                minLength: 1
                type: string
              left:
                default: '{{'
                description: Opens a printed value.
                minLength: 1
                type: string
              right:
                default: '}}'
                description: Closes a printed value.
                minLength: 1
                type: string
            type: object
          environment:
            description: Templates in the pipeline's environment.
            properties:
              key:
                description: A key of the environment that holds a template, or templates by file name.
                minLength: 1
                type: string
            required:
            - key
            type: object
          fileSystem:
            description: Templates in a folder of the function's pod.
            properties:
              dirPath:
                description: A folder below the function's --template-root.
                minLength: 1
                type: string
            required:
            - dirPath
            type: object
          inline:
            description: Templates in the Composition itself.
            properties:
              files:
                additionalProperties:
                  type: string
                description: Templates by file name, rendered in name order. Names that start with _ are only imported.
                type: object
              template:
                description: One template.
                type: string
              templates:
                description: Templates that render in this order.
                items:
                  type: string
                type: array
            type: object
          kind:
            type: string
          libraries:
            default: []
            description: More sources, used only through import and include.
            items:
              description: One place that templates come from.
              properties:
                configMap:
                  description: Templates in a ConfigMap, one to a key.
                  properties:
                    keys:
                      description: Render only these keys. The others can still be imported.
                      items:
                        type: string
                      type: array
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: Labels that exactly one ConfigMap in the namespace has.
                      minProperties: 1
                      type: object
                    name:
                      description: Its name. Needs Crossplane v2.
                      minLength: 1
                      type: string
                    namespace:
                      description: The ConfigMap's namespace.
                      minLength: 1
                      type: string
                    sha256:
                      description: Refuse the ConfigMap unless its data has this digest.
                      pattern: ^[0-9a-fA-F]{64}$
                      type: string
                  required:
                  - namespace
                  type: object
                environment:
                  description: Templates in the pipeline's environment.
                  properties:
                    key:
                      description: A key of the environment that holds a template, or templates by file name.
                      minLength: 1
                      type: string
                  required:
                  - key
                  type: object
                fileSystem:
                  description: Templates in a folder of the function's pod.
                  properties:
                    dirPath:
                      description: A folder below the function's --template-root.
                      minLength: 1
                      type: string
                  required:
                  - dirPath
                  type: object
                inline:
                  description: Templates in the Composition itself.
                  properties:
                    files:
                      additionalProperties:
                        type: string
                      description: Templates by file name, rendered in name order. Names that start with _ are only imported.
                      type: object
                    template:
                      description: One template.
                      type: string
                    templates:
                      description: Templates that render in this order.
                      items:
                        type: string
                      type: array
                  type: object
                source:
                  description: Which source to use. Optional when only one is given.
                  enum:
                  - Inline
                  - ConfigMap
                  - FileSystem
                  - Environment
                  type: string
              type: object
            type: array
          lookupNamespaces:
            default: []
            description: Other namespaces that a namespaced XR or a claim may choose for lookup(). * is a wildcard.
            items:
              minLength: 1
              type: string
            type: array
          metadata:
            type: object
          outages:
            default: Hold
            description: Follow lets a source that is not ready delete and change live resources.
            enum:
            - Hold
            - Follow
            type: string
          readiness:
            default: Auto
            description: None leaves readiness to annotations and later steps.
            enum:
            - Auto
            - None
            type: string
          source:
            description: Which source to use. Optional when only one is given.
            enum:
            - Inline
            - ConfigMap
            - FileSystem
            - Environment
            type: string
          ttl:
            description: How long the response stays good, such as 5m.
            type: string
          usages:
            default: false
            description: Compose Usages, so that deletion follows dependencies in reverse.
            type: boolean
          values:
            description: Free data, which templates see as values.
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - apiVersion
        - kind
        type: object
    served: true
    storage: true
