# docs/operating.md explains these, and values.schema.json checks them.

image:
  repository: localhost/chandler # Set it to where you pushed the image, unless your nodes hold it under this name.
  tag: "" # Default: the chart's appVersion.
  digest: "" # Wins over the tag.
  pullPolicy: IfNotPresent
  pullSecrets: []

# ClusterCatalogs by name: {image, pollIntervalMinutes, priority, labels}.
catalogs: {}

# How catalogs and bundles are pulled.
registries:
  globalPullSecret: "" # NAMESPACE/NAME
  pullSecrets: [] # In the release's namespace.
  cas: {} # PEM by name.
  caConfigMaps: [] # With keys *.crt.
  certificateSecrets: [] # With keys *.crt, or NAME.cert and NAME.key for a client certificate.
  mirrors: [] # The [[registry]] tables of registries.conf.
  signaturePolicy: {} # policy.json. Empty accepts every image.

proxy:
  https: ""
  http: ""
  exceptions: []

tls:
  provider: helm # Or cert-manager, openshift-service-ca or existing.
  issuerRef: {} # For cert-manager. Default: a CA of Chandler's own.
  extraNames: [] # More DNS names, for helm and cert-manager.
  profile: intermediate # Or old, modern or custom.
  custom: {} # {version, ciphers, curves}

# Who issues certificates for operators' webhooks. Default: openshift-service-ca if tls.provider is, else cert-manager.
webhookCertProvider: ""

# More ClusterOperators, or other settings for `chandler`, as docs/status.md describes them.
clusterOperators: []

# Adoption, and OperatorConditions for CSVs. Their rights make the status service a cluster administrator.
olmV0:
  enabled: false
  evenWhileRunning: false

olmV1:
  namespace: "" # Where OLM v1 kept its Secrets, if its RBAC is gone.

watcher:
  replicas: 2
  resources:
    requests: {cpu: 25m, memory: 48Mi}
  extraArgs: []

resolver:
  replicas: 2
  resources:
    requests: {cpu: 50m, memory: 96Mi}
  extraArgs: []
  cacheSizeLimit: 10Gi

status:
  replicas: 2
  resources:
    requests: {cpu: 10m, memory: 40Mi}
  extraArgs: []
  mayWriteAnyClusterOperator: false

log:
  level: info
  format: json

ipv6: false # Whether pods' first address is IPv6.
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

networkPolicy:
  enabled: true
  # Who may connect to gRPC and the catalog API, as NetworkPolicy peers.
  clients:
    - namespaceSelector:
        matchLabels: {chandler.dev/client: "true"}
  prometheusNamespaces: [monitoring, openshift-monitoring, openshift-user-workload-monitoring]
  # The ports behind the Service `kubernetes`.
  apiServerPorts: [443, 6443, 8443, 16443]

monitoring:
  serviceMonitor:
    enabled: false
  alerts:
    enabled: false
  dashboard:
    enabled: false
  labels: {}
