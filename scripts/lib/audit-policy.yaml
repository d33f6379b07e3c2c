# The local cluster logs Chandler's requests and nobody else's.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    users:
      - system:serviceaccount:olmv1-system:chandler-watcher
      - system:serviceaccount:olmv1-system:chandler-resolver
      - system:serviceaccount:olmv1-system:chandler-status
