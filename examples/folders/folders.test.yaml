name: child folders follow their parent, and outlast its outage
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
steps:
- name: the children wait for the parent's id
  expect:
    keys: [customer]
    waiting: {app-billing: status.atProvider.id, app-shop: status.atProvider.id}
    conditions: {Rendered: {status: "False", reason: Waiting}}
    ready: false
- name: they are created once there is one
  status:
    customer: {atProvider: {id: folders/42}}
  expect:
    created: [app-billing, app-shop]
    resources:
      app-billing: {spec: {forProvider: {displayName: billing, parent: folders/42}}}
      app-shop: {spec: {forProvider: {displayName: Web shop, parent: folders/42}}}
- name: the XR is ready when all are
  ready: [customer, app-billing, app-shop]
  expect:
    ready: true
    status: {folderId: folders/42}
- name: nothing changes when the id vanishes
  status:
    customer: {atProvider: null}
  expect:
    kept: [app-billing, app-shop]
    changed: []
    status: {folderId: folders/42}
- name: an app that is removed loses its folder
  status:
    customer: {atProvider: {id: folders/42}}
  xr: {spec: {apps: [{name: billing}]}}
  expect: {deleted: [app-shop], ready: true}
