#include "libs/common/server/rpc_metrics.h"

#include <absl/container/node_hash_map.h>

#include "libs/common/base/status.h"
#include "libs/common/base/text.h"
#include "libs/common/metrics/metrics.h"

namespace chandler::server {
namespace {

namespace hooks = grpc::experimental;

// One method's series, kept so that a call that succeeds looks nothing up by its labels.
struct MethodSeries {
  explicit MethodSeries(std::string_view path) {
    const std::vector<std::string_view> parts = Split(path, '/');
    labels = {{"grpc_service", std::string(parts.at(1))}, {"grpc_method", std::string(parts.back())}};
    succeeded = &Handled(absl::StatusCode::kOk);
    seconds = &metrics::Histograms("grpc_server_handling_seconds", "How long unary calls took.")
                   .Add(labels, prometheus::Histogram::BucketBoundaries{0.0001, 0.0005, 0.001, 0.005, 0.025,
                                                                        0.1, 0.5, 2.5, 10, 60});
  }

  prometheus::Counter& Handled(absl::StatusCode code) const {
    prometheus::Labels all = labels;
    all["grpc_code"] = absl::StatusCodeToString(code);
    return metrics::Counters("grpc_server_handled_total", "Calls that have ended, by their code.").Add(all);
  }

  prometheus::Labels labels;
  prometheus::Counter* succeeded;
  prometheus::Histogram* seconds;
};

class Stopwatch final : public hooks::Interceptor {
 public:
  Stopwatch(const MethodSeries& series, bool is_unary) : series_(series), is_unary_(is_unary) {}

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(hooks::InterceptionHookPoints::PRE_SEND_STATUS)) {
      const grpc::Status status = batch->GetSendStatus();
      (status.ok() ? *series_.succeeded : series_.Handled(static_cast<absl::StatusCode>(status.error_code())))
          .Increment();
      if (is_unary_)
        series_.seconds->Observe(
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
    }
    batch->Proceed();
  }

 private:
  const MethodSeries& series_;
  const bool is_unary_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Stopwatches final : public hooks::ServerInterceptorFactoryInterface {
 public:
  hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* call) override {
    const std::string_view path = call->method() == nullptr ? "" : call->method();
    // gRPC hands an unknown method over as a two-way stream, and its name must not become a label.
    if (call->type() == hooks::ServerRpcInfo::Type::BIDI_STREAMING || !path.starts_with('/')) return nullptr;
    const absl::MutexLock lock(&mutex_);
    return new Stopwatch(series_.try_emplace(path, path).first->second,
                         call->type() == hooks::ServerRpcInfo::Type::UNARY);
  }

 private:
  absl::Mutex mutex_;
  absl::node_hash_map<std::string, MethodSeries, StringHash, std::equal_to<>> series_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<hooks::ServerInterceptorFactoryInterface> MeasureCalls() {
  return std::make_unique<Stopwatches>();
}

}  // namespace chandler::server
