apiVersion: platform.example.org/v1alpha1
kind: Customer
metadata:
  name: acme
spec:
  customerName: Acme
  parentFolder: "123456789012"
  apps:
  - name: billing
  - name: shop
    displayName: Web shop
