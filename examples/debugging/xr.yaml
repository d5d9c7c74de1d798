apiVersion: platform.example.org/v1alpha1
kind: Cache
metadata:
  name: sessions
  namespace: team-a
spec:
  region: eu-north-1
  production: true
