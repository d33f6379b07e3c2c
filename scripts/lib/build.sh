# shellcheck shell=bash
# What the build needs from Debian 12. cmake/Dependencies.cmake finds the libraries.

build_packages=(
  ca-certificates ccache clang-19 cmake curl mold ninja-build pkgconf
  libabsl-dev libarchive-dev libboost-json1.81-dev libcli11-dev libcpp-httplib-dev libcurl4-openssl-dev libfmt-dev
  libgrpc++-dev libprotobuf-dev libre2-dev libsimdjson-dev libspdlog-dev libssl-dev libtomlplusplus-dev libyaml-dev
  libcadical-dev prometheus-cpp-dev protobuf-compiler protobuf-compiler-grpc zlib1g-dev
  libbenchmark-dev libclang-rt-19-dev libgmock-dev libgtest-dev librapidcheck-dev
)

# configure [PACKAGE]...: installs what is missing, those included, and prepares the build of `preset`,
# which is the optimised one by default.
configure() {
  need_packages "${build_packages[@]}" "$@"
  cmake -S "${root:?}" -B "${build_dir:?}" --preset "${preset:-release}" --log-level WARNING >/dev/null
}
