{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $tester := set (include "sentinel.release" $ | fromYaml) "app.kubernetes.io/component" "test" }}
{{- /* Always a peer, which also keeps a list from being empty: that would admit everyone. */}}
{{- $test := dict "podSelector" (dict "matchLabels" $tester) }}
{{- $clients := append (.from | default list) $test }}
{{- range $key, $audit := $.Values.audits }}
  {{- if $audit.throughProxy }}
    {{- $labels := include "sentinel.auditSelector" (dict "root" $ "key" $key) | fromYaml }}
    {{- $clients = append $clients (dict "podSelector" (dict "matchLabels" $labels)) }}
  {{- end }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "sentinel.metadata" (dict "root" $) }}
spec:
  podSelector:
    matchLabels:
      {{- include "sentinel.podSelector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: http}]
      from:
        {{- toYaml $clients | nindent 8 }}
    - ports: [{port: admin}]
      from:
        {{- append (.adminFrom | default list) $test | toYaml | nindent 8 }}
  {{- with .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
