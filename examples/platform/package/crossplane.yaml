apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: platform
spec:
  crossplane:
    version: ">=v2.0.0"
  dependsOn:
  - apiVersion: pkg.crossplane.io/v1
    kind: Function
    package: registry.example.org/function-templating
    version: ">=v0.1.0"
  - apiVersion: pkg.crossplane.io/v1
    kind: Function
    package: registry.example.org/function-environment-configs
    version: ">=v0.4.0"
  - apiVersion: pkg.crossplane.io/v1
    kind: Provider
    package: registry.example.org/provider-aws-ec2
    version: ">=v2.0.0"
  - apiVersion: pkg.crossplane.io/v1
    kind: Provider
    package: registry.example.org/provider-aws-eks
    version: ">=v2.0.0"
  - apiVersion: pkg.crossplane.io/v1
    kind: Provider
    package: registry.example.org/provider-aws-iam
    version: ">=v2.0.0"
  - apiVersion: pkg.crossplane.io/v1
    kind: Provider
    package: registry.example.org/provider-aws-s3
    version: ">=v2.0.0"
