#include "services/resolver/api/slow_calls.h"

#include <thread>

#include "libs/common/server/convert.h"

namespace chandler::api {
namespace {

class StoppableCall final : public grpc::ServerUnaryReactor {
 public:
  std::stop_token stop() const { return stop_.get_token(); }

 private:
  void OnCancel() override { stop_.request_stop(); }
  void OnDone() override { delete this; }

  std::stop_source stop_;
};

}  // namespace

SlowCalls::~SlowCalls() {
  const absl::MutexLock lock(&mutex_,
                             absl::Condition(+[](int* running) { return *running == 0; }, &running_));
}

grpc::ServerUnaryReactor* SlowCalls::Start(const std::string& caller, Work work) {
  auto* call = new StoppableCall;
  const absl::MutexLock lock(&mutex_);
  if (running_ == limit_) {
    call->Finish({grpc::RESOURCE_EXHAUSTED, "too many calls of this kind are in progress; try again"});
    return call;
  }
  absl::StatusOr<Subscription> share = shares_.Take(caller);
  if (!share.ok()) {
    call->Finish(server::ToGrpc(share.status()));
    return call;
  }
  ++running_;
  std::thread([this, call, share = *std::move(share), work = std::move(work)]() mutable {
    const grpc::Status outcome = work(call->stop());
    share.reset();
    call->Finish(outcome);
    const absl::MutexLock ending(&mutex_);
    --running_;
  }).detach();
  return call;
}

}  // namespace chandler::api
