name: the report shows values and states
composition: composition.yaml
xr: xr.yaml
xrd: xrd.yaml
steps:
- name: a small production cache gets a warning
  expect:
    warnings: [has no failover]
    status:
      debug:
        values: {plan: {nodeType: cache.t4g.small, nodes: 1}}
        resources: {cache: {source: "template:7"}}
- name: the report follows the XR and the resource
  xr: {spec: {size: large}}
  ready: [cache]
  status:
    cache: {atProvider: {primaryEndpointAddress: sessions.example.org}}
  expect:
    warnings: []
    status:
      address: sessions.example.org
      debug:
        values: {plan: {nodes: 3}, observed: {primaryEndpointAddress: sessions.example.org}}
    ready: true
