{{- with .Values.persistence }}
{{- if and .enabled (not .existingClaim) (not $.Values.settings.database_url) -}}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "sentinel.metadata" (dict "root" $ "annotations" (dict "helm.sh/resource-policy" "keep")) }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ quote .size }}
{{- end }}
{{- end }}
