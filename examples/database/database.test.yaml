name: a new database gets a password and a connection Secret
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
steps:
- name: the password is stored, and the instance refers to it
  expect:
    keys: [admin, connection-details, instance]
    resources:
      admin: {stringData: {password: {$matches: '^[A-Za-z0-9]{32}$'}}}
      instance: {spec: {forProvider: {engineVersion: "17", passwordSecretRef: {name: orders-admin}}}}
      connection-details: {stringData: {username: app, host: null}}
    ready: false
- name: the address completes the connection Secret
  ready: [instance]
  status:
    instance: {atProvider: {address: orders.example.org, port: 5432}}
  expect:
    changed: [connection-details]
    resources:
      connection-details:
        metadata: {name: orders-connection}
        stringData:
          port: "5432"
          url: {$matches: '^postgres://app:[A-Za-z0-9]{32}@orders.example.org:5432/postgres$'}
    ready: true
- name: an edit leaves the password alone
  xr: {spec: {storageGB: 100}}
  expect: {changed: [instance]}
- name: an outage leaves the connection Secret alone
  status:
    instance: {atProvider: null}
  expect:
    changed: []
    status: {address: orders.example.org}
