apiVersion: platform.example.org/v1alpha1
kind: Database
metadata:
  name: orders
  namespace: team-a
spec:
  region: eu-north-1
  storageGB: 50
