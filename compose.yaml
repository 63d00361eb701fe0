# Sentinel with PostgreSQL, Prometheus, a Pushgateway and Grafana, published on loopback only:
#
#   SENTINEL_UPSTREAM=https://api.openai.com/v1 docker compose up --build
name: sentinel

services:
  sentinel:
    build: .
    environment:
      SENTINEL_UPSTREAM: ${SENTINEL_UPSTREAM:?set it to the base URL that your SDK has now}
      SENTINEL_DATABASE_URL: postgresql://sentinel@postgres/sentinel
      PGPASSWORD: ${POSTGRES_PASSWORD:-sentinel}
      SENTINEL_REVIEW__PUBLIC_URL: http://localhost:8081
      # Passed on from your shell when set. Without a token, Sentinel makes /data/admin-token.
      SENTINEL_ADMIN_TOKEN:
      SENTINEL_MODE:
      SENTINEL_SAMPLES:
      SENTINEL_SAMPLE_RATE:
      SENTINEL_ON_INCONSISTENT:
      SENTINEL_ON_UNSCORED:
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:8081:8081
    networks: [default, database]
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - sentinel:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    init: true
    stop_grace_period: 35s  # drain_timeout is 25
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: sentinel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-sentinel}
    networks: [database]
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new database listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sentinel]
      interval: 2s
      retries: 30
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --enable-feature=exemplar-storage
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./grafana/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  # For `sentinel audit --push`.
  pushgateway:
    image: prom/pushgateway:v1.11.1
    command:
      - --persistence.file=/pushgateway/groups
    ports:
      - 127.0.0.1:9091:9091
    volumes:
      - pushgateway:/pushgateway
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      PROMETHEUS_URL: http://prometheus:9090
      CONSOLE_URL: http://localhost:8081
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sentinel/overview.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards/sentinel:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

networks:
  database:
    internal: true

volumes:
  sentinel:
  postgres:
  prometheus:
  pushgateway:
  grafana:
