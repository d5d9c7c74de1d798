name: only previews are parked
operation: operation.yaml
requiredResources: deployments.yaml
steps:
- name: the preview is scaled to zero
  expect:
    keys: [deployment.apps/team-a/blog-next]
    resources:
      deployment.apps/team-a/blog-next: {spec: {replicas: 0}}
    output: {park: {parked: 1}}
- name: with no previews there is nothing to do
  removeRequiredResources: deployments.yaml
  expect:
    keys: []
    output: {park: {parked: 0}}
