# shellcheck shell=bash
# Installs the Helm chart on a local cluster, and stands in for the kubelet that would run its pods.

: "${state:?}" "${cluster_dir:?}"
chart=${root:?}/deploy/helm/chandler
namespace=olmv1-system

is_secure() { [[ -e $state/secure ]]; }

as_admin() { KUBECONFIG=$cluster_dir/kubeconfig KUBECACHEDIR=$state/kubectl "$@"; }

# helm_on_chart ARGUMENT...: adds the chart, and the values that a local cluster needs.
helm_on_chart() {
  local extra
  read -ra extra <<<"${CHANDLER_HELM_FLAGS:-}"
  # gRPC expects a certificate to name the whole of a target with several addresses.
  jq -n --rawfile ca "$state/ca/ca.crt" --arg watcher "$(replicas_of watcher)" --arg status "$(replicas_of status)" '{
    image: {repository: "localhost/chandler"},
    log: {format: "text"},
    olmV0: {enabled: true},
    registries: {cas: {local: $ca}},
    status: {mayWriteAnyClusterOperator: true},
    tls: {extraNames: [$watcher, $status]}
  }' >"$state/values.json"
  as_admin helm "$@" chandler "$chart" --namespace "$namespace" --values "$state/values.json" "${extra[@]}"
}

# token_of ACCOUNT [AUDIENCE]: it lasts a year, since nothing renews it.
token_of() {
  api "/api/v1/namespaces/$namespace/serviceaccounts/$1/token" --header 'Content-Type: application/json' \
    --data "{\"spec\": {\"expirationSeconds\": 31536000, \"audiences\": [${2:+\"$2\"}]}}" |
    jq --join-output .status.token
}

# The chart's accounts and rights, and nothing else of it.
create_accounts() {
  local name token
  {
    printf 'apiVersion: v1\nkind: Namespace\nmetadata: {name: %s}\n' "$namespace"
    helm_on_chart template --show-only 'templates/rbac/*' --show-only templates/operatorcondition-policy.yaml
  } | as_admin kubectl create --validate=false --filename - >/dev/null
  helm_on_chart template --show-only templates/clusteroperators.yaml >"$state/clusteroperator.yaml"
  for name; do
    token=$(token_of "chandler-$name")
    write_kubeconfig "$state/$name.kubeconfig" "$token"
  done
}

# replace FILE: from standard input, in one step as the kubelet does.
replace() { cat >"$1.new" && mv "$1.new" "$1"; }

# mount_volumes SERVICE: fills state/VOLUME/SERVICE for each projected volume of its Deployment.
mount_volumes() {
  local files kind volume path content stale token
  # shellcheck disable=SC2016 # These are jq's variables.
  files=$(jq --raw-output --arg name "chandler-$1" '
    def object($kind; $name): first(.items[] | select(.kind == $kind and .metadata.name == $name))
      // error("there is no \($kind) \($name)");
    . as $all | object("Deployment"; $name).spec.template.spec | "account - - \(.serviceAccountName)", (
      .volumes[] | select(.projected) | .name as $volume | "volume \($volume)", (.projected.sources[] |
        if .serviceAccountToken then .serviceAccountToken | "token \($volume) \(.path) \(.audience)"
        else
          (.secret // .configMap) as $source |
          if .secret then $all | object("Secret"; $source.name).data // {}
          else $all | object("ConfigMap"; $source.name).data // {} | map_values(@base64) end |
          . as $data | ($source.items // (keys | map({key: ., path: .})))[] | "file \($volume) \(.path) \($data[.key])"
        end))' "$state/release.json")
  local account
  while read -r kind volume path content; do
    case $kind in
      account) account=$content ;;
      volume)
        mkdir -p "$state/$volume/$1"
        for stale in "$state/$volume/$1"/*; do
          [[ $files == *" $volume ${stale##*/} "* ]] || rm -f "$stale"
        done
        ;;
      token) token_of "$account" "$content" | replace "$state/$volume/$1/$path" ;;
      file) base64 --decode <<<"$content" | replace "$state/$volume/$1/$path" ;;
    esac
  done <<<"$files"
  token=$(token_of "$account")
  write_kubeconfig "$state/$1.kubeconfig" "$token"
}

# Installs or upgrades the release, and keeps what its pods need, so that they can start without an API server.
install_chart() {
  local name
  helm_on_chart upgrade --install --create-namespace --reset-values >/dev/null
  as_admin kubectl get deployments,services,configmaps,secrets --namespace "$namespace" --output json \
    --selector '!owner,!olm.operatorframework.io/owner-name' >"$state/release.json"
  for name; do mount_volumes "$name"; done
}

# Sets `command` to that of the chart's container for process NAME, with local addresses and folders.
pod_command_of() {
  local service=${1%-2} replica=${1#"${1%-2}"}
  # shellcheck disable=SC2016,SC2154 # These are jq's variables, and cluster-files.sh sets `address`.
  mapfile -d '' command < <(jq --join-output --arg service "$service" --arg state "$state" --arg bin "${build_dir:?}/bin" \
    --arg cache "$state/cache$replica" --arg grpc "${address[$1]}" --arg metrics "${address[$1-http]}" \
    --arg catalogs "${address[catalogs$replica]}" --arg resolver_catalogs "${address[catalogs]}" \
    --arg watcher_grpc "ipv4:$(replicas_of watcher)" --arg status_grpc "ipv4:$(replicas_of status)" '
    def swap($old; $new): split($old) | join($new);
    def swap_end($old; $new): if endswith($old) then rtrimstr($old) + $new else . end;
    [.items[] | select(.kind == "Service" and .metadata.labels["app.kubernetes.io/name"] == "chandler") |
      .metadata as $it | .spec.ports[] | {
        old: "\($it.name).\($it.namespace).svc:\(.port)",
        new: $ARGS.named["\($it.labels["app.kubernetes.io/component"])_\(.targetPort)"]
      } | select(.new)] as $peers |
    .items[] | select(.kind == "Deployment" and .metadata.name == "chandler-\($service)") |
    .spec.template.spec.containers[0] as $it |
    "env", ($it.env[] | select(.value) | "\(.name)=\(.value | swap("$(KUBERNETES_SERVICE_HOST)"; "127.0.0.1"))"),
    ($it.command[] | swap("/usr/bin"; $bin)),
    ($it.args[] |
      reduce $it.volumeMounts[] as $mount (.;
        swap("=" + $mount.mountPath; "=" + if $mount.name == "cache" then $cache else "\($state)/\($mount.name)/\($service)" end)) |
      reduce $peers[] as $peer (.; swap_end($peer.old; $peer.new)) |
      reduce $it.ports[] as $port (.;
        reduce ("0.0.0.0", "$(POD_IP)") as $host (.; swap_end("=\($host):\($port.containerPort)"; "=" + $ARGS.named[$port.name])))
    ) | . + "\u0000"' "$state/release.json")
  ((${#command[@]})) || die "the chart is not installed; run scripts/cluster up"
}
