apiVersion: v1
kind: ConfigMap
metadata:
  name: platform-library
  namespace: crossplane-system
data:
  aws.j2: |
    {# The XR's own tags, and those that every resource must have. #}
    {% macro tags(xr) %}
    <<: {{ xr.spec.tags | default({}) }}
    managed-by: crossplane
    team: {{ xr.spec.team }}
    {% endmacro %}

    {% macro trust_policy(service) %}
    {% filter as_json %}
    Version: "2012-10-17"
    Statement:
    - Effect: Allow
      Action: sts:AssumeRole
      Principal:
        Service: {{ service }}
    {% endfilter %}
    {% endmacro %}
