name: subnets follow the VPC, and protect it
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
steps:
- name: the VPC comes first
  expect:
    keys: [vpc]
    waiting: [subnet-a, subnet-b, subnet-c]
- name: each subnet gets its range and a Usage
  status:
    vpc: {atProvider: {id: vpc-1}}
  expect:
    created: [subnet-a, subnet-b, subnet-c, "usage:subnet-a->vpc", "usage:subnet-b->vpc", "usage:subnet-c->vpc"]
    resources:
      subnet-a: {spec: {forProvider: {cidrBlock: 10.20.0.0/20, vpcId: vpc-1}}}
      subnet-c: {spec: {forProvider: {cidrBlock: 10.20.32.0/20, availabilityZone: eu-north-1c}}}
      usage:subnet-a->vpc: {kind: Usage, spec: {of: {kind: VPC}, by: {kind: Subnet}}}
- name: the XR lists the ids once all are there
  status:
    subnet-a: {atProvider: {id: subnet-1}}
    subnet-b: {atProvider: {id: subnet-2}}
    subnet-c: {atProvider: {id: subnet-3}}
  simulate: true
  expect:
    status: {vpcId: vpc-1, subnetIds: [subnet-1, subnet-2, subnet-3]}
    ready: true
- name: removing a zone moves no other subnet
  xr: {spec: {zones: [a, c]}}
  expect:
    deleted: [subnet-b, "usage:subnet-b->vpc"]
    changed: []
