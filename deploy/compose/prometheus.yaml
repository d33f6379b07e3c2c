global: {scrape_interval: 15s}
rule_files: [/alerts.yaml]
scrape_configs:
  - job_name: chandler
    scheme: https
    tls_config: {ca_file: /keys/ca/ca.crt}
    authorization: {credentials_file: /keys/prometheus.token}
    static_configs:
      - {targets: ["127.0.0.1:7471"], labels: {job: chandler-watcher}}
      - {targets: ["127.0.0.1:7473"], labels: {job: chandler-resolver}}
      - {targets: ["127.0.0.1:7475"], labels: {job: chandler-status}}
