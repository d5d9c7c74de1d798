apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: network
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Network
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      usages: true
      values:
        zoneNumbers: {a: 0, b: 1, c: 2, d: 3, e: 4, f: 5}
      inline:
        template: |
          apiVersion: ec2.aws.m.upbound.io/v1beta1
          kind: VPC
          metadata:
            annotations:
              templating.fn.crossplane.io/name: vpc
          spec:
            forProvider:
              region: {{ xr.spec.region }}
              cidrBlock: {{ xr.spec.cidr }}
              enableDnsHostnames: true
          {% for zone in xr.spec.zones %}
          ---
          apiVersion: ec2.aws.m.upbound.io/v1beta1
          kind: Subnet
          metadata:
            annotations:
              templating.fn.crossplane.io/name: subnet-{{ zone }}
          spec:
            forProvider:
              region: {{ xr.spec.region }}
              availabilityZone: {{ xr.spec.region }}{{ zone }}
              # Numbered by zone, not by position, so that removing a zone moves no other subnet.
              cidrBlock: {{ xr.spec.cidr | cidr_subnet(4, values.zoneNumbers[zone]) }}
              vpcId: {{ resources.vpc.status.atProvider.id }}
          {% endfor %}
          ---
          apiVersion: platform.example.org/v1alpha1
          kind: Network
          status:
            vpcId: {{ resources.vpc.status.atProvider.id }}
            subnetIds:
            {% for zone in xr.spec.zones %}
            - {{ resources["subnet-" ~ zone].status.atProvider.id }}
            {% endfor %}
