# shellcheck shell=bash
# Folders and messages that every script uses.

set -euo pipefail
shopt -s inherit_errexit

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build_dir=$(realpath -m "${CHANDLER_BUILD_DIR:-$root/build}")
cluster_dir=$(realpath -m "${CHANDLER_CLUSTER_DIR:-$root/build/cluster}")
export CHANDLER_BUILD_DIR=$build_dir CHANDLER_CLUSTER_DIR=$cluster_dir

# Everything local is reached directly, whatever proxy the user has.
export no_proxy="127.0.0.1,localhost,${no_proxy:-${NO_PROXY:-}}"

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# A script's manual is the comment at its top.
manual() { sed -n '2,/^$/s/^# \{0,1\}//p' "$0"; }

usage() {
  manual >&2
  exit 2
}

if [[ ${1:-} == --help || ${1:-} == -h ]]; then
  manual
  exit
fi
