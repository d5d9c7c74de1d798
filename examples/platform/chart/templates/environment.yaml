{{- $_ := required "give environment.accountId" .Values.environment.accountId }}
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: aws
data:
  {{- toYaml .Values.environment | nindent 2 }}
