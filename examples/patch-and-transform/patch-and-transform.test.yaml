name: the last step holds the security group back
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
# To run that step too, start its function and replace this line with `functions: ../functions.yaml`.
skipSteps: [patch-and-transform]
steps:
- name: it is not created without the VPC's id
  expect:
    keys: [vpc]
    waiting: {security-group: status.atProvider.id}
    ready: false
- name: it gets the fields of both steps
  status:
    vpc: {atProvider: {id: vpc-1}}
  expect:
    created: [security-group]
    resources:
      security-group: {kind: SecurityGroup, spec: {forProvider: {region: eu-north-1, vpcId: vpc-1}}}
- name: the XR is ready when both are
  ready: [vpc, security-group]
  expect: {ready: true}
- name: an outage changes nothing
  status:
    vpc: {atProvider: null}
  expect: {kept: [security-group], changed: []}
