# shellcheck shell=bash
# The keys and configuration of a local cluster.

state=${cluster_dir:?}/state

# Sets `address[USE]` to HOST:PORT, the same for as long as the cluster lives.
declare -A address
read_addresses() {
  local port use
  port=$(<"$state/first-port")
  for use in etcd etcd-peer kube-apiserver registry catalogs{,-2} {watcher,resolver,status}{,-2}{,-http}; do
    address[$use]=127.0.0.1:$((port++))
  done
}

# Prints the gRPC addresses of both replicas of a service.
replicas_of() { echo "${address[$1]},${address[$1-2]}"; }

# write_kubeconfig FILE TOKEN
write_kubeconfig() {
  cat >"$1" <<END
apiVersion: v1
kind: Config
current-context: chandler
contexts: [{name: chandler, context: {cluster: chandler, user: chandler}}]
users: [{name: chandler, user: {token: "$2"}}]
clusters:
  - name: chandler
    cluster:
      server: https://${address[kube-apiserver]}
      certificate-authority-data: $(base64 -w0 "$state/ca/ca.crt")
END
}

write_env() {
  local name
  printf 'export KUBECONFIG=%q\n' "$cluster_dir/kubeconfig"
  # shellcheck disable=SC2016 # PATH is expanded by whoever reads the file.
  printf 'export PATH=%q:%q:"$PATH":%q\n' "$state/bin" "${build_dir:?}/bin" "${tools_dir:?}/bin"
  printf 'export CHANDLER_CLUSTER_DIR=%q\n' "$cluster_dir"
  printf 'export CHANDLER_CA=%q\n' "$state/ca/ca.crt"
  if is_secure; then
    printf 'export CHANDLER_SERVER_CA=%q\n' "$state/tls/resolver/ca.crt"
  else
    echo 'unset CHANDLER_SERVER_CA'
  fi
  for name in registry catalogs{,-2} {watcher,resolver,status}{,-2}{,-http}; do
    printf 'export CHANDLER_%s=%s\n' "$(tr a-z- A-Z_ <<<"$name")" "${address[$name]}"
  done
}

# write_cluster_files IS_SECURE
write_cluster_files() {
  mkdir -p "$state/ca" "$state/bin"
  free_ports >"$state/first-port"
  if $1; then touch "$state/secure"; fi
  read_addresses
  ln -s "$(realpath -s "$(command -v kubectl)")" "$state/bin/kubectl"

  # One self-signed certificate is every server's identity and every client's CA.
  openssl ecparam -genkey -name prime256v1 -noout -out "$state/tls.key"
  openssl req -x509 -key "$state/tls.key" -out "$state/ca/ca.crt" -days 365 -subj /CN=chandler-local \
    -addext subjectAltName=IP:127.0.0.1,DNS:localhost
  openssl ecparam -genkey -name prime256v1 -noout -out "$state/accounts.key"
  openssl ecparam -genkey -name prime256v1 -noout -out "$state/client-ca.key"
  openssl req -x509 -key "$state/client-ca.key" -out "$state/client-ca.crt" -days 365 -subj /CN=chandler-local-clients

  local user token
  for user in admin kube-controller-manager standin; do
    token=$(openssl rand -hex 24)
    echo "$token,$user,$user,system:masters" >>"$state/tokens.csv"
    write_kubeconfig "$state/$user.kubeconfig" "$token"
    # A file keeps the token out of the process list.
    [[ $user != admin ]] || echo "Authorization: Bearer $token" >"$state/admin.header"
  done
  mv "$state/admin.kubeconfig" "$cluster_dir/kubeconfig"

  jq -n --arg state "$state" --arg address "${address[registry]}" '{
    version: "0.1",
    log: {level: "warn"},
    storage: {filesystem: {rootdirectory: "\($state)/registry"}, delete: {enabled: true}},
    http: {addr: $address, tls: {certificate: "\($state)/ca/ca.crt", key: "\($state)/tls.key"}}
  }' >"$state/registry.yaml"
  write_env >"$cluster_dir/env"
}
