chandler_library(chandler_solve PUBLIC chandler_select absl::time PRIVATE chandler_json "${CADICAL_LIBRARY}")
