# Several replicas on PostgreSQL, enforcing on one route, watched by kube-prometheus-stack.
#
#   kubectl create secret generic sentinel \
#     --from-literal=DATABASE_URL=postgresql://... \
#     --from-literal=ADMIN_TOKEN="$(openssl rand -hex 24)" \
#     --from-literal=OIDC_CLIENT_SECRET=... \
#     --from-literal=SLACK_URL=https://hooks.slack.com/services/...
envFrom:
  - secretRef: {name: sentinel}

settings:
  upstream: https://api.openai.com/v1
  database_url: ${DATABASE_URL}
  admin_token: ${ADMIN_TOKEN}
  sample_rate: 0.1
  limits:
    sample_tokens_per_minute: 2000000  # for each replica
  routes:
    - name: triage
      match: {header: {x-app: soc}}
      mode: enforce
      sample_rate: 1
      fields: {decide: [verdict, host], ignore: [reason]}
      on_inconsistent: [majority, hold]
      on_unscored: hold
      hold: {timeout: 300}
  review:
    notify:
      - {type: slack, url: "${SLACK_URL}", only_holds: true}
  console:
    oidc:  # its redirect address is https://sentinel.example.com/sign-in/oidc/callback
      issuer: https://login.example.com
      client_id: sentinel
      client_secret: ${OIDC_CLIENT_SECRET}
      groups:
        soc-leads: admin
        soc: {role: analyst, routes: [triage]}

autoscaling:
  enabled: true
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {app.kubernetes.io/name: sentinel, app.kubernetes.io/component: proxy}

ingress:
  enabled: true
  className: nginx
  host: llm.example.com
  tlsSecretName: llm-tls
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "900"  # a slow answer and then a hold
    nginx.ingress.kubernetes.io/proxy-body-size: 64m
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
adminIngress:
  enabled: true
  className: nginx
  host: sentinel.example.com
  tlsSecretName: sentinel-tls

networkPolicy:
  enabled: true
  from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress-nginx}
  adminFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress-nginx}
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  egress:
    - ports: [{port: 443}, {port: 5432}]

serviceMonitor:
  enabled: true
  labels: {release: kube-prometheus-stack}
prometheusRule:
  enabled: true
  labels: {release: kube-prometheus-stack}
dashboards:
  enabled: true
