chandler_library(chandler_http PUBLIC chandler_base PRIVATE CURL::libcurl OpenSSL::SSL)
