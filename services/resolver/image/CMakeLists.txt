chandler_library(chandler_image
  PUBLIC chandler_base
  PRIVATE chandler_http chandler_json LibArchive::LibArchive OpenSSL::Crypto PkgConfig::re2
    tomlplusplus::tomlplusplus)
