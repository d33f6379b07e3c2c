# shellcheck shell=bash
# Named background processes that outlive the script, each with NAME.pid and NAME.log in the cluster's folder.

: "${cluster_dir:?}"

# Sets `birth` to what tells a process from a later one with the same pid. Fails if it has ended.
read_birth() {
  local stat boot fields
  { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
  read -r boot </proc/sys/kernel/random/boot_id
  read -ra fields <<<"${stat##*) }"
  birth="$boot $1 ${fields[19]}"
  # A zombie keeps its ports until its last thread is gone.
  [[ ${fields[0]} != Z || ${fields[17]} -gt 1 ]]
}

# running NAME: whether the pid on file is still the process that `spawn` started.
running() {
  local pid birth born
  { read -r pid <"$cluster_dir/$1.pid" && read -r born <"$cluster_dir/state/$1.birth"; } 2>/dev/null || return 1
  read_birth "$pid" && [[ $birth == "$born" ]]
}

# spawn NAME COMMAND...
spawn() {
  local name=$1 birth=
  shift
  setsid "$@" </dev/null >>"$cluster_dir/$name.log" 2>&1 &
  disown
  read_birth $! || true
  echo "$birth" >"$cluster_dir/state/$name.birth"
  echo $! >"$cluster_dir/$name.pid"
}

# signal SIGNAL SECONDS NAME...: fails if one of them still runs after that time.
signal() {
  local signal=$1 deadline=$((SECONDS + $2)) name
  shift 2
  for name; do
    if running "$name"; then kill "-$signal" "$(<"$cluster_dir/$name.pid")" 2>/dev/null || true; fi
  done
  for name; do
    while running "$name"; do
      ((SECONDS < deadline)) || return 1
      sleep 0.01
    done
    rm -f "$cluster_dir/$name.pid"
  done
}

# await NAME COMMAND...: repeats COMMAND until it succeeds. Dies with NAME's log if NAME ends or takes too long.
await() {
  local name=$1 deadline=$((SECONDS + 180)) trouble=
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || trouble="is not ready after 3 minutes"
    running "$name" || trouble="has exited"
    if [[ -n $trouble ]]; then
      tail -n 20 "$cluster_dir/$name.log" >&2
      die "$name $trouble; its log is $cluster_dir/$name.log"
    fi
    sleep 0.05
  done
}

# Prints the first of 32 loopback ports in a row that no socket uses. They lie below the range from which
# the kernel gives ports to clients, so a stopped server finds its own free again.
free_ports() {
  local used first
  used=$(awk '{ sub(/.*:/, "", $2); print $2 }' /proc/net/tcp*)
  for first in $(shuf --input-range 625-1000); do
    if ! grep -qE "^($(printf '%03X|%03X' $((first * 2)) $((first * 2 + 1))))" <<<"$used"; then
      echo $((first * 32))
      return
    fi
  done
  die "no free ports"
}
