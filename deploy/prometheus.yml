# For compose.yaml.
global:
  scrape_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: cropsteer-server
    static_configs:
      - targets: ["server:9464"]
  - job_name: pushgateway
    honor_labels: true
    static_configs:
      - targets: ["pushgateway:9091"]
