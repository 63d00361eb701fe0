{{- with .Values.prometheusRule }}
{{- if .enabled }}
{{- /* The Prometheus Operator names a job after the Service that it scrapes. */}}
{{- $selector := printf `namespace="%s", job="%s-admin"` $.Release.Namespace (include "sentinel.fullname" $) }}
{{- $audits := printf `namespace="%s", job="%s"` $.Release.Namespace (include "sentinel.auditJob" $) }}
{{- $text := $.Files.Get "files/rules.yaml"
  | replace "__SELECTOR__" $selector
  | replace "__AUDIT_SELECTOR__" $audits
  | replace "__AUDIT_MAX_AGE_DAYS__" (.auditMaxAgeDays | default 8 | toJson)
  | replace "__INCONSISTENT_BUDGET__" (toJson .inconsistentBudget)
  | replace "__MIN_REQUESTS__" (toJson .minRequests)
  | replace "__RUNBOOK_URL__" .runbookUrl }}
{{- $disabled := .disabled }}
{{- range $disabled }}
  {{- if not (contains (printf "alert: %s\n" .) $text) }}
    {{- fail (printf "prometheusRule.disabled: no alert is named %s; docs/runbook.md lists them." .) }}
  {{- end }}
{{- end }}
{{- $groups := list }}
{{- range ($text | fromYaml).groups }}
  {{- $rules := list }}
  {{- range .rules }}
    {{- if not (has .alert $disabled) }}{{ $rules = append $rules . }}{{ end }}
  {{- end }}
  {{- if $rules }}{{ $groups = append $groups (set . "rules" $rules) }}{{ end }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "sentinel.metadata" (dict "root" $ "labels" .labels) }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
{{- end }}
