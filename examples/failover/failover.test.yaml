name: the record follows an outage of the primary
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
followsOutages:
  record: [spec.forProvider.records]
steps:
- name: it points to the primary
  simulate: true
  expect:
    ready: true
    resources:
      record: {spec: {forProvider: {records: [primary-address]}}}
- name: and to the standby while the primary is not ready
  status:
    standby: {atProvider: {address: standby-address}}
  unready: [primary]
  expect:
    changed: [record]
    resources:
      record: {spec: {forProvider: {records: [standby-address]}}}
- name: and to the primary again
  ready: [primary]
  expect: {changed: [record], ready: true}
---
name: the standby is protected
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
steps:
- name: everything is created
  simulate: true
  expect: {keys: [primary, record, standby]}
- name: turning the standby off does not delete it
  xr: {spec: {standby: false}}
  expect:
    kept: {standby: protected}
    conditions: {Rendered: {status: false, reason: Holding}}
    ready: true
- name: removing the annotation lets it go
  patch:
    standby: {metadata: {annotations: {templating.fn.crossplane.io/protect: null}}}
  expect: {deleted: [standby]}
