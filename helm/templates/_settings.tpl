{{/*
The longest hold in seconds, or 0. A route in `observe` counts, so that turning it to `enforce`
needs no restart.
*/}}
{{- define "sentinel.longestHold" -}}
{{- $longest := 0 }}
{{- range $own := prepend (.Values.settings.routes | default list) dict }}
  {{- $route := deepCopy $.Values.settings }}
  {{- range $key, $value := $own }}{{ $_ := set $route $key $value }}{{ end }}
  {{- $actions := list }}
  {{- range prepend ($route.overrides | default list) $route }}
    {{- $actions = append $actions (pick . "on_inconsistent" "on_unscored") }}
  {{- end }}
  {{- if contains "hold" (toJson $actions) }}
    {{- $longest = max $longest (($route.hold).timeout | default 300 | ceil | int) }}
  {{- end }}
{{- end }}
{{- $longest }}
{{- end }}

{{/* The settings file: the values, and what the chart derives from the others. */}}
{{- define "sentinel.settings" -}}
{{- $settings := deepCopy .Values.settings }}
{{- if not $settings.drain_timeout }}
  {{- $_ := set $settings "drain_timeout" (add (include "sentinel.longestHold" .) 60) }}
{{- end }}
{{- with include "sentinel.consoleUrl" . }}
  {{- $_ := set $settings "review" (merge (dict "public_url" .) ($settings.review | default dict)) }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/*
Sentinel reloads the others by itself, so only a change to these replaces the pods. It reloads
`console` too, but a running pod lacks the variable behind a new token.
*/}}
{{- define "sentinel.restartSettings" -}}
{{- $settings := include "sentinel.settings" . | fromYaml }}
{{- $variables := regexFindAll `\$\{\w+\}` (toJson $settings.console) -1 | uniq | sortAlpha }}
{{- set (pick $settings "admin_token" "database_url" "drain_timeout" "models" "review") "console" $variables | toYaml }}
{{- end }}

{{- define "sentinel.check" -}}
{{- $settings := .Values.settings }}
{{- if and (include "sentinel.replicated" .) (not $settings.database_url) }}
  {{- fail "SQLite allows one replica. For replicaCount above 1 or autoscaling, set settings.database_url to ${DATABASE_URL} and supply a PostgreSQL URL under that name through envFrom or env." }}
{{- end }}
{{- if and $settings.database_url (not $settings.admin_token) }}
  {{- fail "With PostgreSQL no volume keeps a generated admin token. Set settings.admin_token to ${ADMIN_TOKEN} and supply it through envFrom or env." }}
{{- end }}
{{- if and .Values.autoscaling.enabled (gt (int .Values.autoscaling.minReplicas) (int .Values.autoscaling.maxReplicas)) }}
  {{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas." }}
{{- end }}
{{- end }}
