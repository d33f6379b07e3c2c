// Prints the conditions of Chandler's ClusterOperator.
//
//   operator-status HOST:PORT CA_FILE TOKEN_FILE

#include <chrono>
#include <fstream>
#include <iostream>
#include <sstream>

#include <chandler/status/v1/status.grpc.pb.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: operator-status HOST:PORT CA_FILE TOKEN_FILE\n";
    return 2;
  }
  std::ostringstream ca;
  ca << std::ifstream(argv[2]).rdbuf();
  std::string token;
  std::ifstream(argv[3]) >> token;

  grpc::SslCredentialsOptions tls;
  tls.pem_root_certs = ca.str();
  const auto credentials =
      grpc::CompositeChannelCredentials(grpc::SslCredentials(tls), grpc::AccessTokenCredentials(token));
  chandler::status::v1::StatusService::Stub stub(grpc::CreateChannel(argv[1], credentials));

  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(30));
  chandler::status::v1::GetStatusResponse response;
  const grpc::Status status = stub.GetStatus(&context, {}, &response);
  if (!status.ok()) {
    std::cerr << status.error_message() << '\n';
    return 1;
  }
  for (const auto& condition : response.conditions())
    std::cout << condition.type() << '=' << condition.status() << '\n';
}
