apiVersion: platform.example.org/v1alpha1
kind: Ledger
metadata:
  name: orders
  namespace: team-a
spec:
  zoneId: Z0123456789
