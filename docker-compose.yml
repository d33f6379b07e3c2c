# A throwaway control plane, a registry, Chandler and Prometheus. docs/packages.md says how to use it.
name: chandler

# The containers share one network, as those of a pod do. So an image has the same name inside as on the host.
x-member: &member
  network_mode: service:network
  restart: on-failure
  security_opt: [no-new-privileges:true]
  depends_on:
    network: {condition: service_started}
    keys: {condition: service_completed_successfully}
  volumes: ["keys:/keys:ro"]

x-chandler: &chandler
  <<: *member
  build: .
  cap_drop: [ALL]
  read_only: true
  tmpfs: [/tmp]

services:
  network:
    image: registry.k8s.io/pause:3.10
    ports:
      - 127.0.0.1:5001:5001 # The registry
      - 127.0.0.1:6443:6443 # The API server
      - 127.0.0.1:7470-7476:7470-7476 # Chandler
      - 127.0.0.1:9090:9090 # Prometheus

  keys:
    build: .
    user: "0"
    network_mode: none
    entrypoint: [bash, /make-keys, /keys]
    volumes: ["keys:/keys", "./deploy/compose/make-keys:/make-keys:ro"]

  etcd:
    <<: *member
    image: registry.k8s.io/etcd:3.5.21-0
    entrypoint: [etcd, --data-dir=/var/lib/etcd]
    volumes: ["etcd:/var/lib/etcd"]

  kube-apiserver:
    <<: *member
    image: registry.k8s.io/kube-apiserver:v1.34.3
    entrypoint:
      - kube-apiserver
      - --etcd-servers=http://127.0.0.1:2379
      - --advertise-address=127.0.0.1
      - --endpoint-reconciler-type=none
      - --service-cluster-ip-range=127.96.0.0/16
      - --tls-cert-file=/keys/ca/ca.crt
      - --tls-private-key-file=/keys/tls.key
      - --token-auth-file=/keys/tokens.csv
      - --authorization-mode=RBAC
      - --service-account-issuer=https://127.0.0.1:6443
      - --service-account-key-file=/keys/accounts.key
      - --service-account-signing-key-file=/keys/accounts.key

  kube-controller-manager:
    <<: *member
    image: registry.k8s.io/kube-controller-manager:v1.34.3
    entrypoint:
      - kube-controller-manager
      - --kubeconfig=/keys/kube-controller-manager.kubeconfig
      - --secure-port=0
      - --leader-elect=false
      - --controllers=garbage-collector-controller,namespace-controller,serviceaccount-controller
      - --controllers=clusterrole-aggregation-controller

  # It fails, and so runs again, until the status service has installed the ClusterOperator's CRD.
  objects:
    <<: *member
    image: registry.k8s.io/kubectl:v1.34.3
    entrypoint: [kubectl, --kubeconfig=/keys/client/kubeconfig, apply, --filename=/objects.yaml]
    volumes: ["keys:/keys:ro", "./deploy/compose/objects.yaml:/objects.yaml:ro"]

  standin:
    <<: *chandler
    build: {context: ., target: standin}
    entrypoint: [deployment-standin, --kubeconfig, /keys/standin.kubeconfig]

  registry:
    <<: *member
    image: docker.io/library/registry:2.8.3
    entrypoint: [registry, serve, /registry.yaml]
    volumes: ["keys:/keys:ro", "registry:/var/lib/registry", "./deploy/compose/registry.yaml:/registry.yaml:ro"]

  watcher:
    <<: *chandler
    entrypoint:
      - chandler-watcher
      - --kubeconfig=/keys/watcher.kubeconfig
      - --listen=0.0.0.0:7470
      - --http-listen=0.0.0.0:7471
      - --tls-cert=/keys/ca/ca.crt
      - --tls-key=/keys/tls.key

  resolver:
    <<: *chandler
    entrypoint:
      - chandler-resolver
      - --kubeconfig=/keys/resolver.kubeconfig
      - --listen=0.0.0.0:7472
      - --http-listen=0.0.0.0:7473
      - --catalog-listen=0.0.0.0:7476
      - --catalog-url=https://127.0.0.1:7476
      - --pull-cas-dir=/keys/ca
      - --tls-cert=/keys/ca/ca.crt
      - --tls-key=/keys/tls.key

  status:
    <<: *chandler
    entrypoint:
      - chandler-status
      - --kubeconfig=/keys/status.kubeconfig
      - --listen=0.0.0.0:7474
      - --http-listen=0.0.0.0:7475
      - --tls-cert=/keys/ca/ca.crt
      - --tls-key=/keys/tls.key

  prometheus:
    <<: *member
    image: docker.io/prom/prometheus:v3.5.0
    entrypoint: [prometheus, --config.file=/prometheus.yaml, --storage.tsdb.path=/prometheus]
    volumes:
      - keys:/keys:ro
      - ./deploy/compose/prometheus.yaml:/prometheus.yaml:ro
      - ./deploy/helm/chandler/files/alerts.yaml:/alerts.yaml:ro

volumes:
  etcd:
  keys:
  registry:
