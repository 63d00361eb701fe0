{{- if .Values.dashboards.enabled }}
{{- $forwarded := "http://localhost:8081" }}
{{- $console := include "sentinel.consoleUrl" . | default $forwarded }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $name := base $path | trimSuffix ".json" }}
---
apiVersion: v1
kind: ConfigMap
{{ include "sentinel.metadata" (dict "root" $ "suffix" (print "-" $name) "labels" $.Values.dashboards.labels "annotations" $.Values.dashboards.annotations) }}
data:
  sentinel-{{ $name }}.json: |
    {{- $.Files.Get $path | replace $forwarded $console | trim | nindent 4 }}
{{- end }}
{{- end }}
