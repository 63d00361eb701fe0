{{/* The `job` label of the gauges that this release's audits push. */}}
{{- define "sentinel.auditJob" -}}
{{ include "sentinel.fullname" . }}-audit
{{- end }}

{{/* The templates below take `root`, an entry's `key`, and the entry as `audit`. */}}

{{/* A CronJob's name may have 52 characters. The hash keeps names apart that were cut. */}}
{{- define "sentinel.auditName" -}}
{{- $name := printf "%s-%s" (include "sentinel.auditJob" .root) .key }}
{{- if gt (len $name) 52 }}
  {{- $name = printf "%s-%s" (trunc 43 $name | trimAll "-.") (sha256sum $name | trunc 8) }}
{{- end }}
{{- $name }}
{{- end }}

{{/* The component keeps these pods out of the Services and the PodDisruptionBudget. */}}
{{- define "sentinel.auditSelector" -}}
{{ include "sentinel.release" .root }}
app.kubernetes.io/component: audit
sentinel/audit: {{ quote .key }}
{{- end }}

{{/* Optionally takes `suffix` and `annotations`. */}}
{{- define "sentinel.auditMetadata" -}}
{{- $labels := include "sentinel.auditSelector" . | fromYaml }}
{{- $object := include "sentinel.metadata" (dict "root" .root "labels" $labels "annotations" .annotations) | fromYaml }}
{{- $_ := set $object.metadata "name" (print (include "sentinel.auditName" .) (.suffix | default "")) }}
{{- toYaml $object }}
{{- end }}

{{- define "sentinel.auditSettings" -}}
{{- $settings := deepCopy (.audit.settings | default dict) }}
{{- if .audit.throughProxy }}
  {{- if $settings.upstream }}
    {{- fail (printf "audits.%s: give throughProxy or settings.upstream, not both." .key) }}
  {{- end }}
  {{- $proxy := printf "http://%s:%d/v1" (include "sentinel.fullname" .root) (int .root.Values.service.port) }}
  {{- $_ := set $settings "upstream" $proxy }}
{{- else if not $settings.upstream }}
  {{- if regexMatch `//(127\.|localhost\b|\[::1\])` .root.Values.settings.upstream }}
    {{- fail (printf "audits.%s: settings.upstream is inside the proxy's pod, where an audit cannot reach it. Give the audit its own settings.upstream, or throughProxy: true." .key) }}
  {{- end }}
  {{- $_ := set $settings "upstream" .root.Values.settings.upstream }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* A value as a flag takes it. Helm would print a million as 1e+06. */}}
{{- define "sentinel.flagValue" -}}
{{- if kindIs "slice" . }}
  {{- range $index, $item := . }}{{ if $index }},{{ end }}{{ include "sentinel.flagValue" $item }}{{ end }}
{{- else }}
  {{- kindIs "string" . | ternary . (toJson .) }}
{{- end }}
{{- end }}

{{/* The arguments, as JSON. No shell reads them, and with `=` and `--` no value becomes a flag. */}}
{{- define "sentinel.auditArgs" -}}
{{- $audit := .audit }}
{{- $args := .flags | default list }}
{{- range $name, $value := pick $audit "api" "judge" "route" "cases" "samples" "seed" "concurrency" "temperature" "maxTokens" }}
  {{- $args = append $args (printf "--%s=%s" (kebabcase $name) (include "sentinel.flagValue" $value)) }}
{{- end }}
{{- range $flag, $values := dict "model" $audit.models "data" $audit.data "fail-if" $audit.failIf }}
  {{- range $values }}{{ $args = append $args (printf "--%s=%s" $flag .) }}{{ end }}
{{- end }}
{{- range $name, $value := $audit.options }}
  {{- $args = append $args (printf "--set=%s=%s" $name (include "sentinel.flagValue" $value)) }}
{{- end }}
{{- $args = concat $args (list "--" ($audit.audit | default (print .key ".yaml"))) }}
{{- /* The kubelet would replace $(NAME) with a variable, even a Secret's, and $$ with $. */}}
{{- toJson $args | replace "$" "$$" }}
{{- end }}

{{- define "sentinel.auditClaim" -}}
{{ (.audit.reports).existingClaim | default (include "sentinel.auditName" .) }}
{{- end }}

{{/* What the pods of an audit share with the proxy's. Rules about other pods are left out. */}}
{{- define "sentinel.auditPodBasics" -}}
restartPolicy: Never
automountServiceAccountToken: false
enableServiceLinks: false
{{- range $key, $value := pick .Values "imagePullSecrets" "serviceAccountName" "nodeSelector" "tolerations" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- with (.Values.affinity).nodeAffinity }}
affinity:
  nodeAffinity:
    {{- toYaml . | nindent 4 }}
{{- end }}
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- end }}

{{- define "sentinel.auditContainerBasics" -}}
image: {{ include "sentinel.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
{{- end }}

{{/* A Job's spec. Also takes `task`, and optionally more `flags`. */}}
{{- define "sentinel.auditJobSpec" -}}
{{- $root := .root }}
{{- $audit := .audit -}}
backoffLimit: {{ dig "backoffLimit" 3 $audit | int }}
# Under Forbid, a run that never ended would stop all the later ones.
activeDeadlineSeconds: {{ $audit.activeDeadlineSeconds | default 43200 | int }}
podFailurePolicy:
  rules:
    # A tripped gate: the same answers would trip it again.
    - action: FailJob
      onExitCodes: {containerName: audit, operator: In, values: [1]}
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget, status: "True"}]
template:
  metadata:
    labels:
      {{- merge (include "sentinel.auditSelector" . | fromYaml) (dict "sentinel/task" .task) $root.Values.podLabels | toYaml | nindent 6 }}
    {{- with $audit.podAnnotations }}
    annotations:
      {{- toYaml . | nindent 6 }}
    {{- end }}
  spec:
    {{- include "sentinel.auditPodBasics" $root | nindent 4 }}
    # A stopping audit waits 20 seconds for the answers that it has paid for.
    terminationGracePeriodSeconds: 30
    containers:
      - name: audit
        {{- include "sentinel.auditContainerBasics" $root | nindent 8 }}
        workingDir: /etc/sentinel
        command: [python, -P, -u, /etc/sentinel/_run.py]
        args: {{ include "sentinel.auditArgs" . }}
        env:
          - {name: SENTINEL_CONFIG, value: /etc/sentinel/_settings.yaml}
          - {name: AUDIT_REPORTS, value: /reports/{{ .key }}}
          - {name: AUDIT_KEEP, value: {{ ($audit.reports).keep | default 10 | int | quote }}}
          # Not the Job's name, which someone who starts runs by hand will use again.
          - name: AUDIT_JOB
            valueFrom:
              fieldRef:
                fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          {{- with $audit.pushgateway }}
          - {name: AUDIT_PUSHGATEWAY, value: {{ toJson . }}}
          - name: AUDIT_GROUP
            value: /metrics/job/{{ include "sentinel.auditJob" $root }}/namespace/{{ $root.Release.Namespace }}/run/{{ $.key }}
          {{- end }}
          {{- with $audit.env }}
          {{- toYaml . | nindent 10 }}
          {{- end }}
        {{- with $audit.envFrom }}
        envFrom:
          {{- toYaml . | nindent 10 }}
        {{- end }}
        resources:
          {{- with $audit.resources }}
          {{- toYaml . | nindent 10 }}
          {{- else }}
          requests: {cpu: 500m, memory: 1Gi}
          limits: {memory: 3Gi}
          {{- end }}
        volumeMounts:
          - {name: audit, mountPath: /etc/sentinel, readOnly: true}
          - {name: reports, mountPath: /reports}
          - {name: tmp, mountPath: /tmp}
          {{- with $audit.extraVolumeMounts }}
          {{- toYaml . | nindent 10 }}
          {{- end }}
    volumes:
      - name: audit
        configMap:
          name: {{ include "sentinel.auditName" . | quote }}
      - name: reports
        persistentVolumeClaim:
          claimName: {{ include "sentinel.auditClaim" . | quote }}
      - name: tmp
        emptyDir: {}
      {{- with $audit.extraVolumes }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
{{- end }}

{{/* A pod to copy reports from, since a finished one cannot be entered. It soon frees the volume. */}}
{{- define "sentinel.auditReader" -}}
{{- $object := include "sentinel.auditMetadata" (merge (dict "suffix" "-reader") .) | fromYaml }}
{{- $_ := merge $object.metadata.labels .root.Values.podLabels -}}
apiVersion: v1
kind: Pod
{{ toYaml $object }}
spec:
  {{- include "sentinel.auditPodBasics" .root | nindent 2 }}
  terminationGracePeriodSeconds: 1
  containers:
    - name: reader
      {{- include "sentinel.auditContainerBasics" .root | nindent 6 }}
      workingDir: /reports/{{ .key }}
      command: [sleep, "900"]
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 128Mi}
      volumeMounts:
        - {name: reports, mountPath: /reports, readOnly: true}
  volumes:
    - name: reports
      persistentVolumeClaim:
        claimName: {{ include "sentinel.auditClaim" . | quote }}
{{- end }}
