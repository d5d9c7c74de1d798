apiVersion: platform.example.org/v1alpha1
kind: Network
metadata:
  name: main
  namespace: team-a
spec:
  region: eu-north-1
  cidr: 10.20.0.0/16
  zones: [a, b, c]
