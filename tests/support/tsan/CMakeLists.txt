# Always compiled, so that it keeps up with Abseil, and linked into every program of the tsan preset.
add_library(chandler_tsan_locks OBJECT)
chandler_configure_target(chandler_tsan_locks PRIVATE absl::synchronization gRPC::grpc)
