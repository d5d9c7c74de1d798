apiVersion: platform.example.org/v1alpha1
kind: Identity
metadata:
  name: importer
  namespace: team-a
spec:
  team: payments
  service: lambda.amazonaws.com
  tags:
    tier: batch
