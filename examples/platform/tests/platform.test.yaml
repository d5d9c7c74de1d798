# yaml-language-server: $schema=../../../schemas/scenario.json
name: a platform's life
xr: ../examples/shop.yaml
steps:
- name: the cluster waits for the network
  expect:
    keys: [network, backups, backup-role]
    waiting: {cluster: status.privateSubnetIds, backup-policy: backups, backup-identity: cluster}
- name: ids travel from the network to the cluster, and the policy names the bucket
  status:
    network/vpc: {atProvider: {id: vpc-1}}
    backups: {atProvider: {arn: "arn:aws:s3:::shop-backups"}}
  simulate: true
  expect:
    ready: true
    status: {vpcId: vpc-1}
    resources:
      "*/*":
        spec: {providerConfigRef: {name: default}}
      cluster/nodes-*:
        spec:
          forProvider:
            region: eu-north-1
            tags: {stage: production, team: retail}
      network/private-b:
        spec: {forProvider: {vpcId: vpc-1, cidrBlock: 10.0.144.0/20}}
      backup-policy:
        spec:
          forProvider:
            policy:
              $json:
                Statement:
                  $contains:
                    Action: {$contains: s3:PutObject}
                    Resource: arn:aws:s3:::shop-backups/*
                    Condition: {StringEquals: {aws:ResourceAccount: "012345678901"}}
- name: removing a node pool deletes only that
  xr:
    spec: {nodePools: {batch: null}}
  expect:
    deleted: [cluster/nodes-batch]
    changed: [cluster]
- name: turning backups off leaves the bucket
  xr:
    spec: {backups: false}
  expect:
    deleted: [backup-role, backup-policy, backup-identity]
    kept: {backups: protected}
