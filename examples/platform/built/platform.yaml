# Do not edit. fn-templating build made this from ../apis/platform.yaml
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
      inline:
        files:
          backups.j2: |
            {% import "aws.j2" as aws %}
            {% import "iam.j2" as iam %}
            {% if xr.spec.backups %}
            {# Turning backups off takes away the access, and leaves the bucket. #}
            {% call aws.resource("backups", "s3", "Bucket", protect=true) %}
            forceDestroy: false
            {% endcall %}

            {{ iam.role("backup-role", "pods.eks") }}

            {% set bucket = resources.backups.status.atProvider.arn %}
            {% call aws.resource("backup-policy", "iam", "RolePolicy", tagged=false) %}
            role: {{ resources["backup-role"].status.atProvider.id }}
            policy: {% filter as_json %}
              Version: "2012-10-17"
              Statement:
              - Effect: Allow
                Action: [s3:ListBucket]
                Resource: {{ bucket }}
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: {{ bucket }}/*
                Condition:
                  StringEquals:
                    aws:ResourceAccount: {{ environment.accountId }}
            {% endfilter %}
            {% endcall %}

            {% call aws.resource("backup-identity", "eks", "PodIdentityAssociation") %}
            clusterName: {{ resources.cluster.status.name }}
            namespace: backups
            serviceAccount: backups
            roleArn: {{ resources["backup-role"].status.atProvider.arn }}
            {% endcall %}
            {% endif %}
          main.j2: |
            apiVersion: aws.example.org/v1alpha1
            kind: Network
            metadata:
              annotations:
                templating.fn.crossplane.io/name: network
            spec:
              cidr: {{ xr.spec.cidr }}
              zones: {{ xr.spec.zones }}
            ---
            apiVersion: aws.example.org/v1alpha1
            kind: Cluster
            metadata:
              annotations:
                templating.fn.crossplane.io/name: cluster
            spec:
              version: {{ xr.spec.version }}
              subnetIds: {{ resources.network.status.privateSubnetIds }}
              nodePools: {{ xr.spec.nodePools }}
            ---
            apiVersion: aws.example.org/v1alpha1
            kind: Platform
            status:
              vpcId: {{ resources.network.status.vpcId }}
              endpoint: {{ resources.cluster.status.endpoint }}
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
