# yaml-language-server: $schema=../../../schemas/scenario.json
# built/ is what the cluster has. Run this after an edit and before the next build, to see what the edit would delete.
name: the next version deletes nothing
xr: ../examples/shop.yaml
compositions: ../built
steps:
- name: the released version settles
  simulate: true
  expect: {ready: true}
- name: the working copy takes over
  compositions: ../apis
  simulate: true
  expect: {deleted: [], ready: true}
