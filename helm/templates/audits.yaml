{{- range $key, $audit := .Values.audits }}
{{- $it := dict "root" $ "key" $key "audit" $audit }}
{{- if eq (empty $audit.audit) (empty $audit.definition) }}
  {{- fail (printf "audits.%s: give either audit or definition." $key) }}
{{- end }}
{{- $files := deepCopy ($audit.files | default dict) }}
{{- with $audit.definition }}
  {{- if hasKey $files (print $key ".yaml") }}
    {{- fail (printf "audits.%s.files: the definition is kept as %s.yaml, so rename that file." $key $key) }}
  {{- end }}
  {{- $_ := set $files (print $key ".yaml") . }}
{{- end }}
{{- range $audit.data }}
  {{- if not (or (isAbs .) (hasKey $files .)) }}
    {{- fail (printf "audits.%s.data: %s is not in files. A file in extraVolumeMounts needs its whole path." $key .) }}
  {{- end }}
{{- end }}
{{- $_ := set $files "_run.py" ($.Files.Get "files/audit.py") }}
{{- $_ := set $files "_settings.yaml" (include "sentinel.auditSettings" $it) }}
{{- $_ := set $files "_reader.yaml" (include "sentinel.auditReader" $it) }}
{{- if gt (values $files | join "" | len) 1048576 }}
  {{- fail (printf "audits.%s.files: a ConfigMap holds 1 MiB. Mount larger files with extraVolumes." $key) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
{{ include "sentinel.auditMetadata" $it }}
data:
  {{- range $name, $text := $files }}
  {{ toJson $name }}: {{ toJson $text }}
  {{- end }}
---
apiVersion: batch/v1
kind: CronJob
{{ include "sentinel.auditMetadata" $it }}
spec:
  schedule: {{ quote $audit.schedule }}
  timeZone: {{ $audit.timeZone | default "Etc/UTC" | quote }}
  suspend: {{ $audit.suspend | default false }}
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels:
        {{- include "sentinel.auditSelector" $it | nindent 8 }}
    spec:
      {{- include "sentinel.auditJobSpec" (merge (dict "task" "run") $it) | nindent 6 }}
{{- $check := include "sentinel.auditJobSpec" (merge (dict "task" "check" "flags" (list "--dry-run")) $it) }}
---
# A dry run, which shows a mistake now and not at the first schedule. It is also the volume's first
# user, without which `helm --wait` would wait for a claim that binds on demand. A Job cannot be
# changed, so its name does.
apiVersion: batch/v1
kind: Job
{{ include "sentinel.auditMetadata" (merge (dict "suffix" (print $check (toJson $files) | sha256sum | trunc 8 | print "-")) $it) }}
spec:
  {{- $check | nindent 2 }}
{{- if not ($audit.reports).existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "sentinel.auditMetadata" (merge (dict "annotations" (dict "helm.sh/resource-policy" "keep")) $it) }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with ($audit.reports).storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ ($audit.reports).size | default "5Gi" | quote }}
{{- end }}
{{- with $.Values.networkPolicy }}
{{- if .enabled }}
---
# Nothing needs to reach an audit.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "sentinel.auditMetadata" $it }}
spec:
  podSelector:
    matchLabels:
      {{- include "sentinel.auditSelector" $it | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  {{- if .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- concat .egress (.auditEgress | default list) | toYaml | nindent 4 }}
    {{- if $audit.throughProxy }}
    - ports: [{port: 8080}]
      to:
        - podSelector:
            matchLabels:
              {{- include "sentinel.podSelector" $ | nindent 14 }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
