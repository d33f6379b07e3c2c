# shellcheck shell=bash
# Programs that are not installed as system packages. They come from KUBEBUILDER_ASSETS or PATH, and are
# otherwise fetched once into the user's cache.

tools_dir=${XDG_CACHE_HOME:-$HOME/.cache}/chandler/tools
export PATH="${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH:$tools_dir/bin"

kubernetes_version=1.34.3
etcd_version=3.5.21
grpcurl_version=1.9.3
buf_version=1.66.0
helm_version=4.2.0

# from_conda NAME
from_conda() {
  local conda package
  conda=$(command -v micromamba || command -v conda) || return 1
  case $1 in
    kube-*) package=kubernetes-server=$kubernetes_version ;;
    kubectl) package=kubernetes-client=$kubernetes_version ;;
    etcd) package=etcd ;;
    grpcurl) package=grpcurl=$grpcurl_version ;;
    buf) package=buf=$buf_version ;;
    helm) package=kubernetes-helm=$helm_version ;;
  esac
  local prefix=$tools_dir/conda/${package/=/-}
  if [[ ! -x $prefix/bin/$1 ]]; then
    say "Installing $package from conda-forge into $prefix"
    rm -rf "$prefix"
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2 ||
      return 1
  fi
  ln -sf "$prefix/bin/$1" "$tools_dir/bin/$1"
}

# from_url NAME URL CHECKSUMS_URL [MEMBER]: installs the file at URL, or that member of the archive there.
# CHECKSUMS_URL holds a bare SHA-256, or lines as sha256sum prints them.
from_url() (
  local name=$1 url=$2 checksums_url=$3 member=${4:-} scratch published actual
  scratch=$(mktemp -d "$tools_dir/download.XXXXXX") || exit 1
  trap 'rm -rf "$scratch"' EXIT
  say "Downloading $url"
  local fetch=(curl --fail --silent --show-error --location --proto-redir '=https' --connect-timeout 20)
  "${fetch[@]}" --output "$scratch/checksums" "$checksums_url" || exit 1
  "${fetch[@]}" --output "$scratch/file" "$url" || exit 1
  published=$(awk -v file="${url##*/}" 'NF == 1 || $2 == file { print $1; exit }' "$scratch/checksums")
  actual=$(sha256sum <"$scratch/file")
  [[ $actual == "$published  -" ]] || die "$url does not match the checksum published at $checksums_url"
  if [[ -n $member ]]; then
    tar -xzOf "$scratch/file" "$member" >"$scratch/member" && mv "$scratch/member" "$scratch/file" || exit 1
  fi
  chmod 755 "$scratch/file" && mv "$scratch/file" "$tools_dir/bin/$name"
)

# from_release NAME
from_release() {
  local arch base
  case $HOSTTYPE in
    x86_64) arch=amd64 ;;
    aarch64) arch=arm64 ;;
    *) return 1 ;;
  esac
  case $1 in
    kube*)
      base=https://dl.k8s.io/release/v$kubernetes_version/bin/linux/$arch/$1
      from_url "$1" "$base" "$base.sha256"
      ;;
    etcd)
      base=https://github.com/etcd-io/etcd/releases/download/v$etcd_version
      local folder=etcd-v$etcd_version-linux-$arch
      from_url etcd "$base/$folder.tar.gz" "$base/SHA256SUMS" "$folder/etcd"
      ;;
    grpcurl)
      base=https://github.com/fullstorydev/grpcurl/releases/download/v$grpcurl_version/grpcurl_$grpcurl_version
      from_url grpcurl "${base}_linux_${arch/amd64/x86_64}.tar.gz" "${base}_checksums.txt" grpcurl
      ;;
    buf)
      base=https://github.com/bufbuild/buf/releases/download/v$buf_version
      from_url buf "$base/buf-Linux-$HOSTTYPE" "$base/sha256.txt"
      ;;
    helm)
      base=https://get.helm.sh/helm-v$helm_version-linux-$arch.tar.gz
      from_url helm "$base" "$base.sha256sum" "linux-$arch/helm"
      ;;
  esac
}

# unpack_debian PACKAGE: installing a server's package would start a system service on every interface.
unpack_debian() (
  have apt-get && mkdir -p "$tools_dir/$1" && cd "$tools_dir/$1" || exit 1
  say "Unpacking Debian's $1 into $PWD"
  rm -f ./*.deb
  if ! apt-get download -qq "$1" >&2; then
    as_root apt-get update -qq >&2 && apt-get download -qq "$1" >&2 || exit 1
  fi
  dpkg-deb --extract ./*.deb . && ln -sf "$PWD"/usr/bin/* "$tools_dir/bin/"
)

# need_tools NAME...
need_tools() {
  local name
  for name; do
    have "$name" && continue
    mkdir -p "$tools_dir/bin"
    (
      flock 9
      if have "$name"; then
        exit 0 # Another run fetched it meanwhile.
      elif [[ $name == promtool ]]; then
        unpack_debian prometheus
      elif [[ $name == docker-registry ]]; then
        unpack_debian docker-registry
      else
        from_conda "$name" || from_release "$name"
      fi
    ) 9>"$tools_dir/lock" || die "cannot fetch $name. Install it, and put it on PATH or in KUBEBUILDER_ASSETS."
  done
}
