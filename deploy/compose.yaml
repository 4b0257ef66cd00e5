# The whole stack on one machine, with its ports on loopback. docs/cluster/operations.md has the commands.
name: demeflow

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-role: &role
  <<: *confined
  image: demeflow:local
  pull_policy: never
  read_only: true
  stop_grace_period: 30s
  depends_on: [nats]
  environment:
    DEMEFLOW_SERVER: nats://nats:4222
    DEMEFLOW_TOKEN: ${DEMEFLOW_TOKEN:?make one with openssl rand -hex 32}
    DEMEFLOW_METRICS: 0.0.0.0:9464
    DEMEFLOW_METRICS_TOKEN: ${DEMEFLOW_METRICS_TOKEN:?make one with openssl rand -hex 32}
    DEMEFLOW_LOG_FORMAT: json
    DEMEFLOW_STORE_LIMIT: &store-limit 45GB

services:
  nats:
    <<: *confined
    image: nats:2.15.4-alpine
    entrypoint: [sh, /etc/nats/start.sh]
    read_only: true
    stop_grace_period: 60s
    environment:
      TOKEN: ${DEMEFLOW_TOKEN:?make one with openssl rand -hex 32}
      NODE_NAME: nats
      STORE_DIR: /data/single
      STORE_LIMIT: *store-limit
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["./nats:/etc/nats:ro", "nats:/data"]

  sampler: {<<: *role, command: [serve, sampler, --threads=1]}
  simulator: {<<: *role, command: [serve, simulator, "--threads=${SIMULATOR_THREADS:-2}"]}
  statistics: {<<: *role, command: [serve, statistics, --threads=1]}
  estimator: {<<: *role, command: [serve, estimator]}

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    # Compose copies this secret in, so the root cannot be read-only.
    secrets:
      - {source: metrics-token, target: /etc/demeflow/metrics-token}
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.2.0
    env_file: [grafana/grafana.env]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for the user admin}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/datasources.yaml:ro
      - ./grafana/providers.yaml:/etc/grafana/provisioning/dashboards/providers.yaml:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro

secrets:
  metrics-token: {environment: DEMEFLOW_METRICS_TOKEN}

volumes:
  nats:
  prometheus:
