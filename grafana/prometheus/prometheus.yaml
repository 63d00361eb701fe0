# The Prometheus of compose.yaml.
global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - rules.yaml

scrape_configs:
  - job_name: sentinel
    static_configs:
      - targets: [sentinel:8081]
  - job_name: pushgateway
    honor_labels: true
    static_configs:
      - targets: [pushgateway:9091]
