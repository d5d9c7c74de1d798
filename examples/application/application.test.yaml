name: the application starts after its database, and is published last
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
steps:
- name: the Deployment waits for the database
  expect:
    keys: [service]
    waiting: {deployment: Database, ingress: deployment}
- name: it gets the database's address
  requiredResources: database.yaml
  expect:
    created: [deployment]
    resources:
      deployment:
        metadata: {namespace: team-a}
        spec:
          replicas: 2
          template:
            spec:
              containers:
              - env:
                - {name: LOG_LEVEL, value: info}
                - {name: TRACING, value: "off"}
                - {name: PGHOST, value: orders.example.org}
                - {name: PGUSER}
                - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: orders-connection}}}
- name: the Ingress follows a ready Deployment
  ready: [deployment]
  expect: {created: [ingress], ready: false}
- name: the XR is ready when the Ingress has an address
  ready: [ingress]
  expect:
    ready: true
    status: {availableReplicas: 2}
- name: the Deployment is kept as it is while the database is gone
  removeRequiredResources: database.yaml
  expect: {kept: [deployment], changed: []}
