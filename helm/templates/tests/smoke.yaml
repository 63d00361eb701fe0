{{- $name := include "sentinel.fullname" . -}}
apiVersion: v1
kind: Pod
{{ include "sentinel.metadata" (dict "root" . "suffix" "-test" "labels" (dict "app.kubernetes.io/component" "test") "annotations" (dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation")) }}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  {{- range $key, $value := pick .Values "imagePullSecrets" "serviceAccountName" "nodeSelector" "tolerations" }}
  {{- if $value }}
  {{- dict $key $value | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  securityContext:
    {{- toYaml .Values.podSecurityContext | nindent 4 }}
  containers:
    - name: test
      image: {{ include "sentinel.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      securityContext:
        {{- toYaml .Values.securityContext | nindent 8 }}
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 64Mi}
      command:
        - python
        - -c
        - |
          {{- .Files.Get "files/smoke.py" | trim | nindent 10 }}
      args:
        - {{ $name }}:{{ .Values.service.port }}
        - {{ $name }}-admin:{{ .Values.adminService.port }}
