# Build the image from the Dockerfile, and push it to a registry of your own.
image:
  repository: localhost/sentinel
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []
nameOverride: ""
fullnameOverride: ""

# Sentinel's settings file (docs/settings.md). It is kept in a ConfigMap, so write each secret as
# ${NAME} and supply NAME through `envFrom` or `env`. With `database_url`, the chart runs on
# PostgreSQL; without it, on SQLite. `drain_timeout` defaults to the longest hold plus a minute.
settings:
  upstream: http://127.0.0.1:8000/v1  # a sidecar's address; replace it with your SDK's base URL

# As in a container's spec. For a Secret that exists: envFrom: [{secretRef: {name: sentinel}}]
envFrom: []
env: []

# More than one replica needs PostgreSQL.
replicaCount: 1
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  targetCPUUtilizationPercentage: 70
# Made only where there can be more than one replica.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# The volume for SQLite. It is kept when the release is uninstalled.
persistence:
  enabled: true  # false loses every case and label with the pod
  size: 10Gi
  storageClass: ""
  existingClaim: ""

# For clients.
service:
  type: ClusterIP
  port: 8080
  annotations: {}
ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecretName: ""
  annotations: {}

# For the console, its API and /metrics.
adminService:
  type: ClusterIP
  port: 8081
  annotations: {}
adminIngress:
  enabled: false
  className: ""
  host: ""
  tlsSecretName: ""
  annotations: {}

networkPolicy:
  enabled: false
  # The peers that may reach each port. The default is every pod of this namespace.
  from: [{podSelector: {}}]
  adminFrom: [{podSelector: {}}]
  # Egress rules, to which DNS is added. None leaves egress open.
  egress: []

# These two need the Prometheus Operator, and the rules expect the job that this ServiceMonitor
# makes. `labels` are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
  inconsistentBudget: 0.05  # the share of scored requests that may be inconsistent
  minRequests: 50  # with fewer requests in its window, an alert on a share stays quiet
  runbookUrl: docs/runbook.md  # where you publish it
  disabled: []  # names of alerts to leave out

# ConfigMaps for Grafana's dashboard sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}

# The proxy and the scorer can each use one core. With a request of one, autoscaling acts before
# either is saturated (docs/sizing.md).
resources:
  requests:
    cpu: "1"
    memory: 1Gi
  limits:
    memory: 3Gi

# Containers that are started before Sentinel and stopped after it, such as a model's server.
sidecars: []
extraVolumes: []
extraVolumeMounts: []

podSecurityContext:
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]

serviceAccountName: ""
priorityClassName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
