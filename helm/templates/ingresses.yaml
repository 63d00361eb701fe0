{{- range list (list .Values.ingress "" "http") (list .Values.adminIngress "-admin" "admin") }}
{{- $ingress := index . 0 }}
{{- $suffix := index . 1 }}
{{- if $ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "sentinel.metadata" (dict "root" $ "suffix" $suffix "annotations" $ingress.annotations) }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecretName }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ print (include "sentinel.fullname" $) $suffix | quote }}
                port:
                  name: {{ index . 2 }}
{{- end }}
{{- end }}
