#include "libs/common/server/shell.h"

#include <csignal>
#include <ctime>

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <absl/flags/usage.h>
#include <absl/flags/usage_config.h>
#include <absl/strings/match.h>
#include <absl/synchronization/mutex.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <malloc.h>
#include <spdlog/spdlog.h>

#include "libs/common/base/release.h"
#include "libs/common/metrics/metrics.h"
#include "libs/common/server/grpc_security.h"
#include "libs/common/server/logging.h"
#include "libs/common/server/probes.h"
#include "libs/common/server/rpc_metrics.h"

// NOLINTBEGIN(bugprone-*): Abseil's macro.

ABSL_FLAG(std::string, kubeconfig, "", "Default: $KUBECONFIG, then the pod's account, then ~/.kube/config.");
ABSL_FLAG(std::string, listen, "", "HOST:PORT for gRPC. Default: the service's port on loopback.");
ABSL_FLAG(std::string, advertise, "",
          "HOST:PORT at which other replicas reach this one. Default: that of --listen.");
ABSL_FLAG(std::string, http_listen, "",
          "HOST:PORT for /metrics, /healthz and /readyz. Default: the next port.");
ABSL_FLAG(std::string, system_namespace, "olmv1-system", "Holds the Leases and the content of revisions.");
ABSL_FLAG(std::string, log_format, "text", "text or json.");
ABSL_FLAG(std::string, log_level, "info", "debug, info, warn or error.");
// NOLINTEND(bugprone-*)

namespace chandler::server {
namespace {

// Both ends of a connection use these, or the server would close it for pinging too often.
constexpr int kKeepaliveMs = 20'000;
constexpr int kKeepaliveTimeoutMs = 10'000;

// Streams never end, so waiting longer gains nothing.
constexpr auto kCallGrace = std::chrono::milliseconds(300);
constexpr unsigned kStopDeadlineSeconds = 20;  // Within the kubelet's 30.
constexpr timespec kHealthPeriod = {.tv_nsec = 250'000'000};
constexpr int kProbeThreads = 8;  // A scrape may wait for the API server, and a probe must not wait for it.
constexpr int kMaxCallsPerConnection = 1000;
constexpr size_t kMaxBufferedBytes = size_t{256} << 20;  // Of requests that are still arriving.

// Work comes in bursts, and glibc would keep the peak of each for good. Giving memory back during one would
// only have it faulted in again.
class HeapTrimmer {
 public:
  // Call it every kHealthPeriod.
  void Tick() {
    constexpr int kTicksBetweenTrims = 8;
    constexpr int kMostTicksWithoutTrim = 120;
    constexpr std::clock_t kBusyTick = CLOCKS_PER_SEC / 100;
    const std::clock_t before = std::exchange(cpu_, std::clock());
    if (++ticks_ < (cpu_ - before > kBusyTick ? kMostTicksWithoutTrim : kTicksBetweenTrims)) return;
    ticks_ = 0;
    malloc_trim(0);
  }

 private:
  int ticks_ = 0;
  std::clock_t cpu_ = 0;
};

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

std::string FlagOrLoopback(const absl::Flag<std::string>& flag, int port) {
  const std::string address = absl::GetFlag(flag);
  return address.empty() ? LoopbackAddress(port) : address;
}

// Abseil spells flags with underscores, and Kubernetes users with hyphens. Both work.
absl::Status ParseFlags(int argc, char** argv, const Identity& identity) {
  absl::SetProgramUsageMessage(identity.summary);
  absl::FlagsUsageConfig usage;
  usage.contains_help_flags = [](absl::string_view file) {
    return absl::EndsWith(file, "main.cc") || absl::EndsWith(file, "shell.cc") ||
           absl::EndsWith(file, "security.cc");
  };
  usage.normalize_filename = [](absl::string_view file) {
    return std::filesystem::path(ToStd(file)).filename().string();
  };
  usage.version_string = [name = identity.name] { return fmt::format("{} {}\n", name, ReleaseVersion()); };
  absl::SetFlagsUsageConfig(usage);
  for (char* argument : std::span(argv, argc)) {
    const std::string_view name = Split(argument, '=').front();
    if (name.starts_with("--")) std::replace(argument + 2, argument + name.size(), '-', '_');
  }
  const std::vector<char*> rest = absl::ParseCommandLine(argc, argv);
  if (rest.size() > 1)
    return absl::InvalidArgumentError(fmt::format("unexpected argument {}", Quote(rest[1])));
  return StartLogging(identity.name, absl::GetFlag(FLAGS_log_format), absl::GetFlag(FLAGS_log_level));
}

}  // namespace

std::string LoopbackAddress(int port) { return fmt::format("127.0.0.1:{}", port); }

std::string Shell::system_namespace() const { return absl::GetFlag(FLAGS_system_namespace); }

std::shared_ptr<grpc::Channel> Shell::Dial(const std::string& address, Peer peer) const {
  grpc::ChannelArguments arguments;
  if (peer == Peer::kReplica && security_.pair && !security_.pair->dns_name.empty())
    arguments.SetSslTargetNameOverride(security_.pair->dns_name);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // A proxy in the environment is meant for registries.
  arguments.SetMaxReceiveMessageSize(16 << 20);     // A full batch and then the largest object.
  return grpc::CreateCustomChannel(address, security_.peers, arguments);
}

absl::Status Shell::Serve(const Offer& offer) const {
  HttpServer probes(kProbeThreads, serves_tls() ? HttpServer::kMutualTls : HttpServer::kPlain);
  AddProbeRoutes(probes, offer.readiness, guard());
  RETURN_IF_ERROR(
      Prefixed("--http-listen", probes.Start(FlagOrLoopback(FLAGS_http_listen, identity_.default_port + 1))));

  const std::string address = FlagOrLoopback(FLAGS_listen, identity_.default_port);
  RETURN_IF_ERROR(Prefixed("--listen", ParseAddress(address).status()));
  const std::string advertised = absl::GetFlag(FLAGS_advertise);
  if (!advertised.empty()) RETURN_IF_ERROR(Prefixed("--advertise", ParseAddress(advertised).status()));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> interceptors;
  interceptors.push_back(MeasureCalls());
  interceptors.push_back(LimitBuiltInStreams(guard()));
  builder.experimental().SetInterceptorCreators(std::move(interceptors));
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(kMaxBufferedBytes));
  builder
      .AddListeningPort(
          address,
          security_.pair ? GuardedCredentials(*security_.pair, guard()) : grpc::InsecureServerCredentials(),
          &port)
      .AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsPerConnection)
      .SetMaxReceiveMessageSize(offer.max_request_bytes)
      .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
      .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs)
      .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMs)
      .AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0)
      .AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kKeepaliveMs / 2);
  for (grpc::Service* service : offer.services) builder.RegisterService(service);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server)
    return absl::UnavailableError(fmt::format("--listen: cannot listen on {}; is it in use?", address));

  const std::string bound = fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
  spdlog::info("{} {} is serving on {}{}", identity_.name, ReleaseVersion(), bound,
               serves_tls() ? "" : ", without TLS or authentication");
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, HOST_NAME_MAX);
  if (offer.on_listening)
    offer.on_listening(fmt::format("{}_{}", host, advertised.empty() ? bound : advertised));

  const sigset_t signals = StopSignals();
  HeapTrimmer trimmer;
  do {
    server->GetHealthCheckService()->SetServingStatus(offer.readiness().ok());
    trimmer.Tick();
  } while (sigtimedwait(&signals, nullptr, &kHealthPeriod) < 0);

  spdlog::info("stopping");
  std::signal(SIGALRM, [](int /*signal*/) { _exit(1); });  // A container's first process would ignore it.
  alarm(kStopDeadlineSeconds);
  server->Shutdown(std::chrono::system_clock::now() + kCallGrace);
  return absl::OkStatus();
}

int Main(int argc, char** argv, Identity identity, const std::function<absl::Status(const Shell&)>& run) {
  // Before any thread starts, so that all inherit the mask and only Serve hears the signals.
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  // Debian builds Abseil with its debugging aids on, and this one walks the stack at every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  mallopt(M_ARENA_MAX, 2);  // Our many threads mostly sleep; an arena for each would only hold memory.

  const absl::Status parsed = ParseFlags(argc, argv, identity);
  absl::StatusOr<kube::Config> config =
      parsed.ok() ? kube::LoadConfig(absl::GetFlag(FLAGS_kubeconfig)) : parsed;
  absl::StatusOr<Security> security =
      config.ok() ? Security::FromFlags(*config, identity.rules) : config.status();
  if (!security.ok()) {
    fmt::print(stderr, "{}: {}\n", identity.name, security.status());
    return 2;
  }
  metrics::Gauges("chandler_build_info", "Always 1; the labels say what is running.")
      .Add({{"service", identity.name}, {"version", std::string(ReleaseVersion())}})
      .Set(1);
  const absl::Status result = run(Shell(std::move(identity), *std::move(config), *std::move(security)));
  if (result.ok()) return 0;
  spdlog::error("{}", result);
  return absl::IsInvalidArgument(result) ? 2 : 1;
}

}  // namespace chandler::server
