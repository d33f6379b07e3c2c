#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/client_unary_call.h>

#include "bench/support.h"
#include "chandler/resolver/v1/resolver.grpc.pb.h"
#include "libs/common/base/files.h"
#include "services/resolver/api/service.h"
#include "services/resolver/select/resolve.h"

namespace chandler::bench {
namespace {

std::vector<select::Request> RequestForEachPackage(const select::Catalog& real) {
  std::vector<select::Request> requests;
  for (const catalog::Package& package : real.snapshot->packages())
    requests.push_back({.package = std::string(package.name)});
  return requests;
}

void DecideInTenfoldCatalog(benchmark::State& state) {
  const TempDir folder = TempDir::Create().value();
  WriteCopies(kLean, 10, folder.path());
  const select::CatalogList small({LoadCatalog(RealCatalog(kLean))});
  const select::CatalogList large({LoadCatalog(folder.path())});
  const std::vector<select::Request> requests = RequestForEachPackage(small.catalogs().front());
  const auto decide_all = [&](const select::CatalogList& catalogs) {
    for (const select::Request& request : requests)
      benchmark::DoNotOptimize(select::Resolve(request, catalogs));
  };
  state.counters["decisions"] = static_cast<double>(requests.size());
  Report(state,
         TimeByTurns(
             state, Clock::kCpu, [&] { decide_all(large); }, [&] { decide_all(small); }),
         "the real catalog", 1.1);
}

void ResolveOverGrpc(benchmark::State& state) {
  namespace v1 = resolver::v1;
  select::CatalogHolder holder;
  holder.Set({LoadCatalog(RealCatalog(kRich))});
  const std::vector<select::Request> requests = RequestForEachPackage(holder.Get()->catalogs().front());
  const std::unique_ptr<grpc::Service> service = api::MakeResolverService(holder, {});
  grpc::EnableDefaultHealthCheckService(true);
  int port = 0;
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
          .RegisterService(service.get())
          .BuildAndStart();
  grpc::ChannelArguments direct;
  direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto channel = grpc::CreateCustomChannel(fmt::format("127.0.0.1:{}", port),
                                                 grpc::InsecureChannelCredentials(), direct);
  const auto stub = v1::ResolverService::NewStub(channel);
  const auto expect_ok = [](const grpc::Status& status) {
    if (!status.ok()) throw std::runtime_error(status.error_message());
  };
  size_t turn = 0;
  const auto resolve = [&] {
    grpc::ClientContext context;
    v1::ResolveRequest request;
    v1::ResolveResponse response;
    request.set_package_name(requests[turn++ % requests.size()].package);
    expect_ok(stub->Resolve(&context, request, &response));
  };
  // This is what a generated stub does. Any empty message will do for the request.
  const grpc::internal::RpcMethod check("/grpc.health.v1.Health/Check", grpc::internal::RpcMethod::NORMAL_RPC,
                                        channel);
  const auto check_health = [&] {
    grpc::ClientContext context;
    grpc::ByteBuffer response;
    expect_ok(
        grpc::internal::BlockingUnaryCall(channel.get(), check, &context, v1::ResolveRequest(), &response));
  };
  Report(state, TimeByTurns(state, Clock::kWall, resolve, check_health), "a health check", 1.3);
}

// NOLINTBEGIN(bugprone-*,clang-analyzer-*): Google Benchmark's macros.
BENCHMARK(DecideInTenfoldCatalog)->Iterations(2001);
BENCHMARK(ResolveOverGrpc)->Iterations(10001);
// NOLINTEND(bugprone-*,clang-analyzer-*)

}  // namespace
}  // namespace chandler::bench
