apiVersion: v1
kind: Service
{{ include "sentinel.metadata" (dict "root" . "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "sentinel.podSelector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
---
apiVersion: v1
kind: Service
{{ include "sentinel.metadata" (dict "root" . "suffix" "-admin" "labels" (dict "app.kubernetes.io/component" "admin") "annotations" .Values.adminService.annotations) }}
spec:
  type: {{ .Values.adminService.type }}
  {{- if not .Values.settings.database_url }}
  # While the only replica drains, analysts must still reach it to settle its holds.
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "sentinel.podSelector" . | nindent 4 }}
  ports:
    - {name: admin, port: {{ .Values.adminService.port }}, targetPort: admin}
