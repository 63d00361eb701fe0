{{- include "sentinel.check" . }}
{{- $sqlite := not .Values.settings.database_url }}
{{- $drain := (include "sentinel.settings" . | fromYaml).drain_timeout | ceil | int -}}
apiVersion: apps/v1
kind: Deployment
{{ include "sentinel.metadata" (dict "root" .) }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    {{- if $sqlite }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
    {{- end }}
  selector:
    matchLabels:
      {{- include "sentinel.podSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "sentinel.podSelector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/settings: {{ include "sentinel.restartSettings" . | sha256sum | quote }}
        kubectl.kubernetes.io/default-container: sentinel
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # The pause before the drain, the drain, and storing the last records.
      terminationGracePeriodSeconds: {{ add 5 $drain 15 }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- range $key, $value := pick .Values "imagePullSecrets" "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.sidecars }}
      initContainers:
        {{- range . }}
        - {{ merge (dict "restartPolicy" "Always") . | toYaml | indent 10 | trim }}
        {{- end }}
      {{- end }}
      containers:
        - name: sentinel
          image: {{ include "sentinel.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --config, /etc/sentinel/sentinel.yaml]
          env:
            # For the other commands, under `kubectl exec`.
            - {name: SENTINEL_CONFIG, value: /etc/sentinel/sentinel.yaml}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- range $key, $value := pick .Values "envFrom" "resources" "securityContext" }}
          {{- if $value }}
          {{- dict $key $value | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: admin, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # The drain closes the port, so first let the Service stop sending to it.
            preStop:
              exec:
                command: [sleep, "5"]
          volumeMounts:
            # The whole folder, because a subPath mount never sees a change.
            - {name: settings, mountPath: /etc/sentinel, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ include "sentinel.fullname" . | quote }}
        - name: data
          {{- if and $sqlite .Values.persistence.enabled }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "sentinel.fullname" .) | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
