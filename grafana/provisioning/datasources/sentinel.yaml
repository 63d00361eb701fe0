# Grafana fills in PROMETHEUS_URL and CONSOLE_URL from its environment; $$ is a literal $.
apiVersion: 1
datasources:
  - name: Prometheus (Sentinel)
    uid: sentinel-prometheus  # the alert rules name it
    type: prometheus
    access: proxy
    url: ${PROMETHEUS_URL}
    jsonData:
      timeInterval: 15s  # the scrape interval
      exemplarTraceIdDestinations:
        - name: case_id
          url: ${CONSOLE_URL}/cases/$${__value.raw}
          urlDisplayLabel: Open the case
        # With a tracing data source, add:
        # - name: trace_id
        #   datasourceUid: tempo
