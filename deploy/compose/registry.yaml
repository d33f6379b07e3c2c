version: "0.1"
log: {level: warn}
storage:
  filesystem: {rootdirectory: /var/lib/registry}
http:
  addr: 0.0.0.0:5001
  tls: {certificate: /keys/ca/ca.crt, key: /keys/tls.key}
