apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- environment/aws.yaml
- built/cluster.yaml
- built/network.yaml
- built/platform.yaml
