apiVersion: platform.example.org/v1alpha1
kind: Tenant
metadata:
  name: acme
spec:
  environments: [dev, prod]
  group: acme-engineers
