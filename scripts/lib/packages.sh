# shellcheck shell=bash
# Debian packages. Root is asked for only when one is missing.

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif ! have sudo; then
    return 1
  elif [[ -t 0 ]]; then
    sudo "$@"
  else
    sudo --non-interactive "$@"
  fi
}

install_packages() {
  say "Installing $*"
  if ! have apt-get || ! as_root apt-get update -qq >&2 ||
    ! as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2; then
    die "cannot install packages. On Debian 12, run as root: apt-get install $*"
  fi
}

# need_packages PACKAGE...
need_packages() {
  if ! have dpkg-query; then
    say "This is not Debian, so these packages or their equivalents are taken to be installed: $*"
    return
  fi
  local installed package missing=()
  installed=$(dpkg-query --show --showformat '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package; do
    [[ $'\n'$installed == *$'\n'"$package installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

# need_commands NAME...: for programs whose package has the same name, wherever they came from.
need_commands() {
  local name missing=()
  for name; do
    have "$name" || missing+=("$name")
  done
  ((${#missing[@]} == 0)) || install_packages ca-certificates "${missing[@]}"
}
