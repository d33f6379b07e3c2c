#include <future>

#include <absl/synchronization/blocking_counter.h>
#include <absl/time/clock.h>
#include <google/protobuf/text_format.h>
#include <grpcpp/generic/generic_stub.h>

#include "bench/load/meter.h"
#include "bench/load/parts.h"
#include "bench/load/stage.h"
#include "chandler/resolver/v1/resolver.pb.h"
#include "chandler/status/v1/status.pb.h"
#include "chandler/watcher/v1/watcher.pb.h"
#include "libs/common/base/files.h"
#include "services/resolver/bundle/bundle.h"
#include "tests/support/base/process.h"

namespace chandler::load {
namespace {

constexpr int kCallers = 64;
constexpr absl::Duration kCallingTime = absl::Seconds(2);

struct Rpc {
  std::string name;  // The method, then any words about the input.
  std::string service;
  std::string request;  // Serialised.
  bool reads_catalogs = false;

  std::string Method() const { return name.substr(0, name.find(' ')); }
  std::string Path() const {
    return fmt::format("/chandler.{}.v1.{:c}{}Service/{}", service, std::toupper(service[0]),
                       service.substr(1), Method());
  }
};

template <typename Request>
Rpc RpcOf(std::string name, const std::string& text, Request request = {}) {
  if (!google::protobuf::TextFormat::MergeFromString(text, &request))
    throw std::runtime_error("bad request: " + text);
  return {std::move(name), std::string(Split(request.GetTypeName(), '.')[1]), request.SerializeAsString()};
}

Rpc RenderFiles(const Operator& one) {
  resolver::v1::RenderRequest request;
  const TextMap files = bundle::ReadBundleFiles(one.Folder(one.from)).value();
  request.mutable_content()->mutable_files()->insert(files.begin(), files.end());
  return RpcOf("Render from files, " + one.package, "install_namespace: 'x'", request);
}

Rpc CheckCrd(const Operator& one, const std::string& file) {
  resolver::v1::CheckCrdRequest request;
  request.set_old_crd(ReadFile(one.Folder(one.from) / "manifests" / file).value());
  request.set_new_crd(ReadFile(one.Folder(one.to) / "manifests" / file).value());
  return RpcOf("CheckCrd " + file.substr(0, file.find('.')), "", request);
}

std::vector<Rpc> Rpcs() {
  using namespace resolver::v1;
  const auto render = [](const Operator& one) {
    return RpcOf<RenderRequest>(
        "Render by name, " + one.package,
        fmt::format("install_namespace: 'x' catalog_bundle {{name: '{}.v{}'}}", one.package, one.from));
  };
  const auto preview = [](const Operator& one) {
    return RpcOf<PreviewRequest>("Preview " + one.package,
                                 fmt::format("name: '{}' version_range: '{}'", one.package, one.to));
  };
  std::vector<Rpc> rpcs = {
      RpcOf<ResolveRequest>("Resolve dell-csm-operator", "package_name: 'dell-csm-operator'"),
      RpcOf<SolveRequest>("Solve kuadrant-operator", "requests {package_name: 'kuadrant-operator'}"),
      RpcOf<ListCatalogsRequest>("ListCatalogs", ""),
      RpcOf<ListPackagesRequest>("ListPackages first 100", ""),
      RpcOf<ListPackagesRequest>("ListPackages search", "query: 'database'"),
      RpcOf<ListBundlesRequest>("ListBundles strimzi-kafka-operator",
                                "package_name: 'strimzi-kafka-operator'"),
      RpcOf<ListFaultsRequest>("ListFaults", ""),
      render(kSample),
      preview(kSample)};
  for (Rpc& rpc : rpcs) rpc.reads_catalogs = true;
  rpcs.insert(
      rpcs.end(),
      {render(kLarge), preview(kLarge), RenderFiles(kSample), RenderFiles(kLarge),
       CheckCrd(kSample, "greetings.crd.yaml"), CheckCrd(kLarge, "kafkas.kafka.strimzi.io.crd.yaml"),
       RpcOf<status::v1::ReportRequest>("Report unchanged", "reporter: 'Resolver' result: RESULT_SUCCESS"),
       RpcOf<status::v1::GetStatusRequest>("GetStatus", ""),
       RpcOf<status::v1::WatchStatusRequest>("WatchStatus until the first response", ""),
       RpcOf<status::v1::AggregateRequest>(
           "Aggregate", "reporters: ['A', 'B'] conditions {type: 'AAvailable' status: 'True'}"),
       RpcOf<watcher::v1::WatchRequest>("Watch until the first response, namespaces", "kind: 'Namespace'")});
  return rpcs;
}

struct Tally {
  absl::Mutex mutex;
  std::vector<absl::Duration> times;  // Of the calls that were answered.
  int refusals = 0;
  std::string failure;  // Any that is not a refusal.
  absl::BlockingCounter callers{kCallers};
};

// One call, which starts its caller's next until `end`. It leaves the response unparsed.
class Attempt : public grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  struct Plan {
    std::string path;
    grpc::Slice request;
    bool is_stream;
    absl::Time end;
  };

  Attempt(grpc::GenericStub& stub, const Plan& plan, Tally& tally)
      : stub_(stub), plan_(plan), tally_(tally) {}

  void Start() {
    context_.set_initial_metadata_corked(true);
    stub_.PrepareBidiStreamingCall(&context_, plan_.path, {}, this);
    StartWriteLast(&request_, {});
    StartRead(&response_);
    StartCall();
  }

 private:
  void OnReadDone(bool ok) override {
    if (ok) time_ = absl::Now() - start_;
    if (ok && plan_.is_stream) context_.TryCancel();
  }

  void OnDone(const grpc::Status& status) override {
    {
      const absl::MutexLock lock(&tally_.mutex);
      if (time_) {
        tally_.times.push_back(*time_);
      } else if (status.error_code() == grpc::RESOURCE_EXHAUSTED) {
        ++tally_.refusals;
      } else {
        tally_.failure = status.error_message();
      }
    }
    absl::Now() < plan_.end ? (new Attempt(stub_, plan_, tally_))->Start()
                            : void(tally_.callers.DecrementCount());
    delete this;
  }

  grpc::GenericStub& stub_;
  const Plan& plan_;
  Tally& tally_;
  const absl::Time start_ = absl::Now();
  std::optional<absl::Duration> time_;
  grpc::ClientContext context_;
  grpc::ByteBuffer request_{&plan_.request, 1};
  grpc::ByteBuffer response_;
};

void TimeRpc(const Rpc& rpc, std::vector<grpc::GenericStub>& stubs, const std::string& name) {
  const Meter meter(rpc.service);
  const Meter api_server("kube-apiserver");
  const absl::Time start = absl::Now();
  const Attempt::Plan plan = {rpc.Path(), rpc.request, rpc.name.starts_with("Watch"), start + kCallingTime};
  Tally tally;
  for (grpc::GenericStub& stub : stubs) (new Attempt(stub, plan, tally))->Start();
  tally.callers.Wait();
  if (!tally.failure.empty() || tally.times.empty())
    throw std::runtime_error(name + " failed: " + tally.failure);
  const auto calls = std::ssize(tally.times);
  fmt::print("| {} | {:.1f} | {} | {} | {} | {} | {} | {} |\n", name,
             static_cast<double>(calls) / absl::ToDoubleSeconds(absl::Now() - start),
             Percentile(tally.times, 50), Percentile(tally.times, 99), tally.refusals,
             Ms(meter.Cpu() / calls), Ms(api_server.Cpu() / calls), meter.PeakMib());
}

}  // namespace

void TimeCalls(std::string_view filter) {
  ServeCatalogs();
  for (const Operator& one : {kSample, kLarge}) {
    const test::Finished installed =
        test::Run(test::ChandlerCommand({"install", one.package, "-n", "default", "--version", one.from}));
    if (installed.exit_code != 0) throw std::runtime_error(installed.err);
  }
  std::map<std::string, std::vector<grpc::GenericStub>> stubs;
  for (const char* service : {"resolver", "status", "watcher"}) {
    for (const auto& channel : ConnectCallers(service, kCallers)) stubs[service].emplace_back(channel);
  }
  const std::vector<Rpc> rpcs = Rpcs();
  const std::array images = {PushCorpusCatalog("community-v4.17"), PushCorpusCatalog("community-v4.20")};
  PrintHeading({"RPC", "Calls a second", "Median, ms", "99th percentile, ms", "Refused",
                "Service's CPU a call, ms", "API server's CPU a call, ms", "Service's peak memory, MiB"});
  for (const Rpc& rpc : rpcs) {
    if (rpc.name.find(filter) != std::string::npos) TimeRpc(rpc, stubs[rpc.service], rpc.name);
  }
  for (const Rpc& rpc : rpcs) {
    const std::string name = rpc.name + ", during catalog swaps";
    if (!rpc.reads_catalogs || name.find(filter) == std::string::npos) continue;
    auto timing = std::async(std::launch::async, [&] { TimeRpc(rpc, stubs[rpc.service], name); });
    while (timing.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
      for (const std::string& image : images) Serve("community", image, 1);
    }
    timing.get();
  }
}

}  // namespace chandler::load
