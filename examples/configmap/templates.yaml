apiVersion: v1
kind: ConfigMap
metadata:
  name: queue-templates
  namespace: crossplane-system
  labels:
    platform.example.org/templates: queue
data:
  dead-letters.yaml: |
    apiVersion: sqs.aws.m.upbound.io/v1beta1
    kind: Queue
    metadata:
      annotations:
        templating.fn.crossplane.io/name: dead-letters
    spec:
      forProvider:
        name: {{ unique_name("dead-letters") }}
        region: {{ xr.spec.region }}
        messageRetentionSeconds: {{ values.retentionDays * 24 * 3600 }}
  queue.yaml: |
    apiVersion: sqs.aws.m.upbound.io/v1beta1
    kind: Queue
    metadata:
      annotations:
        templating.fn.crossplane.io/name: queue
    spec:
      forProvider:
        name: {{ unique_name("queue") }}
        region: {{ xr.spec.region }}
        redrivePolicy: {% filter as_json %}
          deadLetterTargetArn: {{ resources["dead-letters"].status.atProvider.arn }}
          maxReceiveCount: {{ xr.spec.attempts }}
        {% endfilter %}
