# A local try: docker compose up --build
# Then, to see a policy scored, promoted and served: docker compose run --rm trainer
name: cropsteer

x-locked-down: &locked-down
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *locked-down
    build: {context: ., target: server}
    # No token, since the ports are open to this machine alone.
    command: [serve, --registry, /registry, --allow-anonymous]
    ports: ["127.0.0.1:50051:50051"]
    volumes: ["registry:/registry:ro"]
    stop_grace_period: 30s

  evaluator:
    <<: *locked-down
    build: {context: ., target: evaluator}
    command: [evaluate, --watch, --promote, --interval, "15", --pushgateway, "http://pushgateway:9091"]
    volumes: ["registry:/registry"]
    depends_on: [pushgateway]

  trainer:
    <<: *locked-down
    build: {context: ., target: trainer}
    profiles: [train]
    volumes: ["registry:/registry"]

  pushgateway:
    <<: *locked-down
    image: prom/pushgateway:v1.11.1

  prometheus:
    <<: *locked-down
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./helm/cropsteer/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro

volumes:
  registry:
