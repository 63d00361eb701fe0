{{- define "sentinel.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Short enough that "-admin" still fits a Service's 63 characters. */}}
{{- define "sentinel.fullname" -}}
{{- $name := include "sentinel.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $joined | trunc 57 | trimSuffix "-" }}
{{- end }}

{{- define "sentinel.release" -}}
app.kubernetes.io/name: {{ include "sentinel.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The component keeps the chart's test pod out of the Services. */}}
{{- define "sentinel.podSelector" -}}
{{ include "sentinel.release" . }}
app.kubernetes.io/component: proxy
{{- end }}

{{/* An object's metadata. Takes `root`, and optionally `suffix`, `labels` and `annotations`. */}}
{{- define "sentinel.metadata" -}}
{{- $labels := include "sentinel.release" .root | fromYaml }}
{{- $_ := set $labels "app.kubernetes.io/version" .root.Chart.AppVersion }}
{{- $_ := set $labels "app.kubernetes.io/managed-by" .root.Release.Service }}
{{- $_ := set $labels "helm.sh/chart" (printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_") -}}
metadata:
  name: {{ print (include "sentinel.fullname" .root) (.suffix | default "") | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- merge $labels (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "sentinel.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* Not empty when there can be more than one replica. */}}
{{- define "sentinel.replicated" -}}
{{ if or .Values.autoscaling.enabled (gt (int .Values.replicaCount) 1) }}true{{ end }}
{{- end }}

{{/* The console's address as analysts reach it, or nothing. */}}
{{- define "sentinel.consoleUrl" -}}
{{- $ingress := .Values.adminIngress }}
{{- with (.Values.settings.review).public_url }}
{{- trimSuffix "/" . }}
{{- else }}
{{- if $ingress.enabled }}http{{ if $ingress.tlsSecretName }}s{{ end }}://{{ $ingress.host }}{{ end }}
{{- end }}
{{- end }}
