name: keys come from kinds and names, not from positions
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
steps:
- name: each environment has its three resources
  simulate: true
  expect:
    keys:
    - namespace/acme-dev
    - namespace/acme-prod
    - resourcequota/acme-dev/pods
    - resourcequota/acme-prod/pods
    - rolebinding.rbac.authorization.k8s.io/acme-dev/editors
    - rolebinding.rbac.authorization.k8s.io/acme-prod/editors
    ready: true
- name: another order changes nothing
  xr: {spec: {environments: [prod, dev]}}
  expect: {created: [], changed: []}
- name: removing an environment deletes only its own
  xr: {spec: {environments: [prod]}}
  expect:
    deleted:
    - namespace/acme-dev
    - resourcequota/acme-dev/pods
    - rolebinding.rbac.authorization.k8s.io/acme-dev/editors
    changed: []
