# Do not edit. fn-templating build made this from ../apis/network.yaml
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: networks.aws.example.org
  annotations:
    # Deleting an XRD deletes every XR of its kind.
    helm.sh/resource-policy: keep
spec:
  scope: Namespaced
  group: aws.example.org
  names:
    kind: Network
    plural: networks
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
            required: [cidr, zones]
            properties:
              cidr: {type: string}
              zones:
                type: array
                minItems: 2
                items: {type: string, enum: [a, b, c, d, e, f]}
          status:
            type: object
            properties:
              vpcId: {type: string}
              privateSubnetIds: {type: array, items: {type: string}}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: networks.aws.example.org
spec:
  compositeTypeRef:
    apiVersion: aws.example.org/v1alpha1
    kind: Network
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
          status.j2: |
            apiVersion: aws.example.org/v1alpha1
            kind: Network
            status:
              vpcId: {{ resources.vpc.status.atProvider.id }}
              privateSubnetIds:
              {% for zone in xr.spec.zones %}
              - {{ resources["private-" ~ zone].status.atProvider.id }}
              {% endfor %}
          vpc.j2: |
            {% import "aws.j2" as aws %}
            {% call aws.resource("vpc", "ec2", "VPC") %}
            cidrBlock: {{ xr.spec.cidr }}
            enableDnsHostnames: true
            {% endcall %}

            {% call aws.resource("gateway", "ec2", "InternetGateway") %}
            vpcId: {{ resources.vpc.status.atProvider.id }}
            {% endcall %}
          zones.j2: |
            {% import "aws.j2" as aws %}

            {# A subnet with a route table of its own. The body of the call says where its traffic leaves. #}
            {% macro subnet(key, zone, number) %}
            {% call aws.resource(key, "ec2", "Subnet") %}
            vpcId: {{ resources.vpc.status.atProvider.id }}
            availabilityZone: {{ environment.region }}{{ zone }}
            cidrBlock: {{ xr.spec.cidr | cidr_subnet(4, number) }}
            {% endcall %}
            {% call aws.resource(key ~ "-routes", "ec2", "RouteTable") %}
            vpcId: {{ resources.vpc.status.atProvider.id }}
            {% endcall %}
            {% call aws.resource(key ~ "-association", "ec2", "RouteTableAssociation", tagged=false) %}
            subnetId: {{ resources[key].status.atProvider.id }}
            routeTableId: {{ resources[key ~ "-routes"].status.atProvider.id }}
            {% endcall %}
            {% set way_out = caller() %}
            {% call aws.resource(key ~ "-default-route", "ec2", "Route", tagged=false) %}
            routeTableId: {{ resources[key ~ "-routes"].status.atProvider.id }}
            destinationCidrBlock: 0.0.0.0/0
            {{ way_out }}
            {% endcall %}
            {% endmacro %}

            {% for zone in xr.spec.zones %}
            {# Numbered by letter, not by position, so that removing a zone moves no other subnet. #}
            {% set number = "abcdef".index(zone) %}
            {% call subnet("public-" ~ zone, zone, number) %}
            gatewayId: {{ resources.gateway.status.atProvider.id }}
            {% endcall %}
            {% call subnet("private-" ~ zone, zone, 8 + number) %}
            natGatewayId: {{ resources["nat-" ~ zone].status.atProvider.id }}
            {% endcall %}

            {% call aws.resource("address-" ~ zone, "ec2", "EIP") %}
            domain: vpc
            {% endcall %}
            {% call aws.resource("nat-" ~ zone, "ec2", "NATGateway") %}
            allocationId: {{ resources["address-" ~ zone].status.atProvider.id }}
            subnetId: {{ resources["public-" ~ zone].status.atProvider.id }}
            {% endcall %}
            {% endfor %}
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
