apiVersion: platform.example.org/v1alpha1
kind: Firewall
metadata:
  name: shop
  namespace: team-a
spec:
  region: eu-north-1
  tier: web
