name: the library's macros write the tags and the policy
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
requiredResources: library.yaml
steps:
- name: the role has both
  expect:
    keys: [role]
    resources:
      role:
        spec:
          forProvider:
            tags: {managed-by: crossplane, team: payments, tier: batch}
            assumeRolePolicy: {$matches: '^\{"Statement":.*"Principal":\{"Service":"lambda.amazonaws.com"\}'}
- name: an XR cannot override the required tags
  xr: {spec: {tags: {team: someone-else}}}
  expect:
    changed: []
    resources:
      role: {spec: {forProvider: {tags: {team: payments}}}}
