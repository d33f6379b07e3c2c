chandler_library(chandler_access PUBLIC chandler_kube PRIVATE chandler_json chandler_metrics gRPC::grpc++ OpenSSL::Crypto)
