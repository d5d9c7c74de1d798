"""Data as Kubernetes and Crossplane have it: values, protobuf, YAML and objects. Nothing here knows of templates."""
