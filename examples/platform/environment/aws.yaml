# What differs from one control plane to the next, and is not the XR's author's to choose.
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: aws
data:
  accountId: "012345678901"
  region: eu-north-1
  providerConfig: default
  tags:
    stage: production
