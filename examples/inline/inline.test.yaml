name: versioning follows the bucket
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
steps:
- name: the bucket comes first, and its tags stay strings
  expect:
    keys: [bucket]
    waiting: {versioning: status.atProvider.id}
    resources:
      bucket: {spec: {forProvider: {region: eu-north-1, tags: {cost-centre: "0042", public: "no"}}}}
    ready: false
- name: versioning is created once the bucket has an id
  status:
    bucket: {atProvider: {id: reports-1, arn: "arn:aws:s3:::reports-1"}}
  expect:
    created: [versioning]
    resources:
      versioning: {spec: {forProvider: {bucket: reports-1, versioningConfiguration: {status: Enabled}}}}
    status: {arn: "arn:aws:s3:::reports-1"}
- name: the XR is ready when both are
  ready: [bucket, versioning]
  expect: {ready: true}
- name: tags that are not given are left out
  xr: {spec: {tags: null}}
  expect:
    changed: [bucket]
    resources:
      bucket: {spec: {forProvider: {tags: null}}}
