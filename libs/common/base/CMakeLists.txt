chandler_library(chandler_base
  PUBLIC absl::status absl::statusor absl::strings absl::time absl::flat_hash_map absl::flat_hash_set
    absl::btree absl::synchronization fmt::fmt spdlog::spdlog Threads::Threads
  PRIVATE OpenSSL::Crypto ZLIB::ZLIB)
set_property(SOURCE release.cc PROPERTY COMPILE_DEFINITIONS CHANDLER_RELEASE="${PROJECT_VERSION}")
