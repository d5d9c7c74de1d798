apiVersion: platform.example.org/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: team-a
spec:
  image: registry.example.org/shop:1.4.2
  env:
    LOG_LEVEL: info
    TRACING: "off"
  database: orders
  host: shop.example.org
