apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: application
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Application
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
          {% set labels = {"app.kubernetes.io/name": xr.metadata.name} %}
          apiVersion: apps/v1
          kind: Deployment
          metadata:
            name: {{ xr.metadata.name }}
            labels: {{ labels }}
            annotations:
              templating.fn.crossplane.io/name: deployment
          spec:
            replicas: {{ xr.spec.replicas }}
            selector:
              matchLabels: {{ labels }}
            template:
              metadata:
                labels: {{ labels }}
              spec:
                containers:
                - name: app
                  image: {{ xr.spec.image }}
                  ports:
                  - name: http
                    containerPort: {{ xr.spec.port }}
                  readinessProbe:
                    tcpSocket: {port: http}
                  env:
                  {% for name, value in xr.spec.env.items() %}
                  - name: {{ name }}
                    value: {{ value }}
                  {% endfor %}
                  {% if xr.spec.database %}
                  {% set database = lookup("platform.example.org/v1alpha1", "Database", name=xr.spec.database) %}
                  - name: PGHOST
                    value: {{ database.status.address }}  # waits for the database
                  - name: PGUSER
                    valueFrom:
                      secretKeyRef: {name: "{{ xr.spec.database }}-connection", key: username}
                  - name: PGPASSWORD
                    valueFrom:
                      secretKeyRef: {name: "{{ xr.spec.database }}-connection", key: password}
                  {% endif %}
          ---
          apiVersion: v1
          kind: Service
          metadata:
            name: {{ xr.metadata.name }}
            labels: {{ labels }}
            annotations:
              templating.fn.crossplane.io/name: service
          spec:
            selector: {{ labels }}
            ports:
            - name: http
              port: 80
              targetPort: http
          {% if xr.spec.host %}
          ---
          apiVersion: networking.k8s.io/v1
          kind: Ingress
          metadata:
            name: {{ xr.metadata.name }}
            annotations:
              templating.fn.crossplane.io/name: ingress
              templating.fn.crossplane.io/after: deployment
          spec:
            rules:
            - host: {{ xr.spec.host }}
              http:
                paths:
                - path: /
                  pathType: Prefix
                  backend:
                    service:
                      name: {{ xr.metadata.name }}
                      port: {name: http}
          {% endif %}
          ---
          apiVersion: platform.example.org/v1alpha1
          kind: Application
          status:
            availableReplicas: {{ resources.deployment.status.availableReplicas | default(0) }}
