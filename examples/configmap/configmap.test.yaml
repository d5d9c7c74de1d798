name: the templates come from the ConfigMap
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
requiredResources: templates.yaml
steps:
- name: the dead-letter queue comes first
  expect:
    keys: [dead-letters]
    waiting: {queue: status.atProvider.arn}
    resources:
      dead-letters: {spec: {forProvider: {messageRetentionSeconds: 1209600}}}
- name: the queue's policy is one JSON string
  status:
    dead-letters: {atProvider: {arn: "arn:dead"}}
  expect:
    created: [queue]
    resources:
      queue: {spec: {forProvider: {redrivePolicy: '{"deadLetterTargetArn":"arn:dead","maxReceiveCount":3}'}}}
- name: losing the ConfigMap is an error, and deletes nothing
  removeRequiredResources: templates.yaml
  expect:
    error: there is no ConfigMap crossplane-system/queue-templates
    keys: [dead-letters, queue]
