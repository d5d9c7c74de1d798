apiVersion: aws.example.org/v1alpha1
kind: Platform
metadata:
  name: shop
  namespace: retail
spec:
  zones: [a, b]
  nodePools:
    general: {instanceType: m7i.large, maxNodes: 6}
    batch: {instanceType: c7i.2xlarge, spot: true}
