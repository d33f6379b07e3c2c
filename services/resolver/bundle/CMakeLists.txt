chandler_library(chandler_bundle PUBLIC chandler_base chandler_json PRIVATE PkgConfig::re2)
chandler_embed(chandler_bundle shapes "${CMAKE_CURRENT_SOURCE_DIR}/shapes.txt")
