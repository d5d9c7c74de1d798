# yaml-language-server: $schema=../.schemas/scenario.json
name: an App gets a Deployment and a Service
xr: ../examples/app.yaml
steps:
- name: both are created, with the XRD's defaults
  expect:
    keys: [deployment, service]
    resources:
      deployment:
        spec:
          replicas: 2
          selector:
            matchLabels: {app.kubernetes.io/name: shop}
    ready: false
- name: the XR reports the address, and is ready when both are
  patch:
    service:
      spec: {clusterIP: 10.0.0.7}
  ready: [deployment, service]
  expect:
    status: {address: 10.0.0.7}
    ready: true
- name: scaling changes only the Deployment
  xr:
    spec: {replicas: 3}
  expect:
    changed: [deployment]
    deleted: []
