apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: function-templating
spec:
  deploymentTemplate:
    spec:
      # A replica renders on one core. Crossplane spreads its calls over all of them.
      replicas: 2
      selector: {}
      template:
        spec:
          automountServiceAccountToken: false
          containers:
          - name: package-runtime
            args:
            # The kubelet cannot present a client certificate, so its probes get a port of their own.
            - --health-address=:8081
            - --template-root=/templates
            startupProbe:
              grpc: {port: 8081}
              periodSeconds: 1
              failureThreshold: 60
            readinessProbe:
              grpc: {port: 8081}
              timeoutSeconds: 5
            livenessProbe:
              grpc: {port: 8081}
              timeoutSeconds: 5
              failureThreshold: 6
            resources:
              requests: {cpu: 100m, memory: 256Mi}
              limits: {memory: 1Gi}
            securityContext:
              runAsNonRoot: true
              runAsUser: 2000
              runAsGroup: 2000
              readOnlyRootFilesystem: true
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
              seccompProfile: {type: RuntimeDefault}
            volumeMounts:
            - name: platform-templates
              mountPath: /templates/platform
              readOnly: true
          volumes:
          - name: platform-templates
            configMap:
              name: platform-templates
