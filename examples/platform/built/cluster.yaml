# Do not edit. fn-templating build made this from ../apis/cluster.yaml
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
      inline:
        files:
          control-plane.j2: |
            {% import "aws.j2" as aws %}
            {% import "iam.j2" as iam %}
            {{ iam.role("cluster-role", "eks", ["AmazonEKSClusterPolicy"]) }}

            {% call aws.resource("eks", "eks", "Cluster") %}
            version: {{ xr.spec.version }}
            roleArn: {{ resources["cluster-role"].status.atProvider.arn }}
            vpcConfig:
              subnetIds: {{ xr.spec.subnetIds }}
              endpointPrivateAccess: true
            {% endcall %}

            {% call aws.resource("pod-identity", "eks", "Addon") %}
            clusterName: {{ resources.eks.status.atProvider.id }}
            addonName: eks-pod-identity-agent
            {% endcall %}
          nodes.j2: |
            {% import "aws.j2" as aws %}
            {% import "iam.j2" as iam %}
            {% set policies = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"] %}
            {{ iam.role("node-role", "ec2", policies) }}

            {% for name, pool in xr.spec.nodePools.items() %}
            {% call aws.resource("nodes-" ~ name, "eks", "NodeGroup") %}
            clusterName: {{ resources.eks.status.atProvider.id }}
            nodeRoleArn: {{ resources["node-role"].status.atProvider.arn }}
            subnetIds: {{ xr.spec.subnetIds }}
            instanceTypes:
            - {{ pool.instanceType }}
            capacityType: {{ "SPOT" if pool.spot else "ON_DEMAND" }}
            scalingConfig:
              minSize: {{ pool.minNodes }}
              desiredSize: {{ pool.minNodes }}
              maxSize: {{ pool.maxNodes }}
            {% endcall %}
            {% endfor %}
          status.j2: |
            apiVersion: aws.example.org/v1alpha1
            kind: Cluster
            status:
              name: {{ resources.eks.status.atProvider.id }}
              endpoint: {{ resources.eks.status.atProvider.endpoint }}
      libraries:
      - inline:
          files:
            aws.j2: |
              {# A managed resource. The body of the call goes under forProvider. #}
              {% macro resource(key, service, kind, tagged=true, protect=false) %}
              ---
              apiVersion: {{ service }}.aws.m.upbound.io/v1beta1
              kind: {{ kind }}
              metadata:
                annotations:
                  templating.fn.crossplane.io/name: {{ key }}
                  {% if protect %}
                  templating.fn.crossplane.io/protect: "true"
                  {% endif %}
              spec:
                providerConfigRef:
                  kind: ClusterProviderConfig
                  name: {{ environment.providerConfig }}
                forProvider:
                  {% if service != "iam" %}
                  region: {{ environment.region }}
                  {% endif %}
                  {% if tagged %}
                  tags:
                    <<: {{ environment.tags }}
                    team: {{ xr.metadata.namespace }}
                  {% endif %}
                  {{ caller() }}
              {% endmacro %}
            iam.j2: |
              {% import "aws.j2" as aws %}

              {# A role that an AWS service may assume, with some of AWS's own policies. #}
              {% macro role(key, service, policies=[]) %}
              {% call aws.resource(key, "iam", "Role") %}
              assumeRolePolicy: {% filter as_json %}
                Version: "2012-10-17"
                Statement:
                - Effect: Allow
                  Principal:
                    Service: {{ service }}.amazonaws.com
                  Action: [sts:AssumeRole, sts:TagSession]
              {% endfilter %}
              {% endcall %}
              {% for policy in policies %}
              {% call aws.resource(key ~ "-" ~ policy | lower, "iam", "RolePolicyAttachment", tagged=false) %}
              role: {{ resources[key].status.atProvider.id }}
              policyArn: arn:aws:iam::aws:policy/{{ policy }}
              {% endcall %}
              {% endfor %}
              {% endmacro %}
