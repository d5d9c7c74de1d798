apiVersion: messaging.example.org/v1
kind: Key
metadata:
  annotations:
    templating.fn.crossplane.io/name: key
  labels:
    platform: {{ xr.metadata.name }}
spec:
  forProvider:
    region: {{ xr.spec.region }}
    description: Encrypts the queues of {{ xr.metadata.name }}
    rotate: true
    tags: {{ xr.spec.tags }}
  providerConfigRef:
    name: default
{% for queue in xr.spec.queues %}
---
apiVersion: messaging.example.org/v1
kind: Queue
metadata:
  annotations:
    templating.fn.crossplane.io/name: queue-{{ queue.name }}
  labels:
    platform: {{ xr.metadata.name }}
spec:
  forProvider:
    region: {{ xr.spec.region }}
    keyArn: {{ resources.key.status.atProvider.arn }}
    fifo: {{ queue.fifo }}
    {% if queue.fifo %}
    deduplicate: true
    {% endif %}
    retentionSeconds: {{ queue.retentionSeconds | default(3600) }}
    {% if queue.readers %}
    readers:
    {% for reader in queue.readers %}
    {% if reader.role %}
    - role: {{ reader.role }}
    {% else %}
    - user: {{ reader.user | lower }}
    {% endif %}
    {% endfor %}
    {% endif %}
    tags: {{ xr.spec.tags }}
  providerConfigRef:
    name: default
{% endfor %}
---
apiVersion: example.org/v1
kind: XQueues
status:
  queueCount: {{ xr.spec.queues | length }}
  keyArn: {{ resources.key.status.atProvider.arn }}
