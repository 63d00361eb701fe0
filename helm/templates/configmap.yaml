apiVersion: v1
kind: ConfigMap
{{ include "sentinel.metadata" (dict "root" .) }}
data:
  sentinel.yaml: |
    {{- include "sentinel.settings" . | nindent 4 }}
