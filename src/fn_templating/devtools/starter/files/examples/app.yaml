apiVersion: platform.example.org/v1alpha1
kind: App
metadata:
  name: shop
  namespace: default
spec:
  image: registry.example.org/shop:1.0.0
