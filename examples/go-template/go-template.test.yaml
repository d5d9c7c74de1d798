name: a Go template composes a group and its users
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
steps:
- name: everything is created at once
  expect:
    keys: [group, user-auditor, user-deployer]
    resources:
      group: {spec: {forProvider: {path: /teams/}}}
      user-auditor:
        metadata: {annotations: {crossplane.io/external-name: payments-auditor}}
        spec: {forProvider: {tags: {department: finance, team: payments}}}
    ready: false
- name: readiness needs no other function
  ready: [group, user-auditor, user-deployer]
  status:
    group: {atProvider: {arn: "arn:group"}}
  expect:
    ready: true
    status: {groupArn: "arn:group"}
