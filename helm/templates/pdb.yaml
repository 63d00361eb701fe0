{{- if and .Values.podDisruptionBudget.enabled (include "sentinel.replicated" .) -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "sentinel.metadata" (dict "root" .) }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "sentinel.podSelector" . | nindent 6 }}
{{- end }}
