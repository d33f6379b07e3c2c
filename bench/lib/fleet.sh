# shellcheck shell=bash
# A fresh cluster with one lifecycle manager on it, and measured steps against that.

. "${root:?}/scripts/lib/packages.sh"
. "$root/scripts/lib/build.sh"
. "$root/scripts/lib/tools.sh"

cluster_dir=${build_dir:?}/bench-cluster
export CHANDLER_CLUSTER_DIR=$cluster_dir
export CHANDLER_KUBE_APISERVER_FLAGS="--audit-policy-file $root/bench/lib/audit-policy.yaml ${CHANDLER_KUBE_APISERVER_FLAGS:-}"
export CHANDLER_HELM_FLAGS="--set olmV0.enabled=false" # The chart's default.

# prepare TARGET...: everything that needs the network or a compiler.
prepare() {
  [[ -d $root/../shared/corpus ]] || die "the benchmarks read the real catalogs in ../shared, which is absent"
  configure jq openssl
  need_tools etcd kube-apiserver kube-controller-manager kubectl helm docker-registry
  cmake --build "$build_dir" --target "$@" >&2
}

# begin SIDE RESTART_COMMAND...: once the side's `processes` run.
begin() {
  side=$1
  restart_command=("${@:2}")
  # shellcheck source=/dev/null
  . "$cluster_dir/env"
  {
    kubectl create namespace fleet
    kubectl create serviceaccount installer --namespace fleet
    kubectl create clusterrolebinding installer --clusterrole cluster-admin --serviceaccount fleet:installer
  } >/dev/null
  step run true >/dev/null
}

begin_chandler() {
  "$root/scripts/cluster" down
  "$root/scripts/cluster" up --secure --owner $$
  processes=watcher,resolver,status
  begin Chandler "$root/scripts/cluster" restart
}

step() { "$build_dir/testbin/fleet-step" "$cluster_dir" "$processes" "$@"; }

# record WORK: adds the figures on standard input to the file `results`.
record() {
  jq --compact-output --exit-status --arg side "$side" --arg work "$1" '{$side, $work} + .' | tee --append "${results:?}" |
    jq --raw-output '"\(.side): \(.work): \(del(.side, .work, .byKind) | map_values(. * 100 | round / 100))"' >&2
}

restart() { step run "${restart_command[@]}"; }

# The stand-in maps some of Chandler's libraries, which would make Chandler's share of them look smaller.
memory() {
  local name
  "$root/scripts/cluster" stop standin
  for name in ${processes//,/ }; do
    awk -v name="$name" '/^Pss:/ { all = $2 } /^Pss_Anon:/ { print "{\"" name "\": [" all ", " $2 "]}" }' \
      "/proc/$(<"$cluster_dir/$name.pid")/smaps_rollup"
  done | jq --slurp 'add | map_values(map(. / 1024)) |
    {pssMiB: (map(.[0]) | add), anonMiB: (map(.[1]) | add)} + with_entries(.key += "PssMiB" | .value |= .[0])'
  "$root/scripts/cluster" start standin
}
