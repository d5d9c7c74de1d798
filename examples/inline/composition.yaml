apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: storage
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Storage
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      inline:
        template: |
          apiVersion: s3.aws.m.upbound.io/v1beta1
          kind: Bucket
          metadata:
            annotations:
              templating.fn.crossplane.io/name: bucket
          spec:
            forProvider:
              region: {{ xr.spec.region }}
              tags: {{ xr.spec.tags | optional }}
          ---
          apiVersion: s3.aws.m.upbound.io/v1beta1
          kind: BucketVersioning
          metadata:
            annotations:
              templating.fn.crossplane.io/name: versioning
          spec:
            forProvider:
              region: {{ xr.spec.region }}
              bucket: {{ resources.bucket.status.atProvider.id }}  # waits for the bucket
              versioningConfiguration:
                status: {{ "Enabled" if xr.spec.versioned else "Suspended" }}
          ---
          # A document of the XR's own kind writes its status.
          apiVersion: platform.example.org/v1alpha1
          kind: Storage
          status:
            arn: {{ resources.bucket.status.atProvider.arn }}
