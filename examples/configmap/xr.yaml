apiVersion: platform.example.org/v1alpha1
kind: Queue
metadata:
  name: orders
  namespace: team-a
spec:
  region: eu-north-1
  attempts: 3
