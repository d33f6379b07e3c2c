#include "services/resolver/api/slow_calls.h"

#include <thread>

#include "libs/common/server/convert.h"

namespace chandler::api {

class SlowCalls::Call final : public grpc::ServerUnaryReactor {
 public:
  Call(SlowCalls& calls, std::string caller_name, size_t request_bytes, Work job)
      : caller(std::move(caller_name)), bytes(request_bytes), work(std::move(job)), calls_(calls) {}

  // It may be deleted at once.
  void End(const grpc::Status& outcome) {
    place.reset();
    Finish(outcome);
  }

  const std::string caller;
  const size_t bytes;
  const Work work;
  Subscription place;
  std::stop_source stop;

 private:
  void OnCancel() override {
    stop.request_stop();
    if (calls_.Withdraw(*this)) End(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

  SlowCalls& calls_;
};

SlowCalls::~SlowCalls() {
  const absl::MutexLock lock(&mutex_,
                             absl::Condition(+[](int* threads) { return *threads == 0; }, &threads_));
}

grpc::ServerUnaryReactor* SlowCalls::Start(std::string caller, size_t request_bytes, Work work) {
  auto* call = new Call(*this, std::move(caller), request_bytes, std::move(work));
  if (const absl::Status refusal = Admit(*call); !refusal.ok()) call->End(server::ToGrpc(refusal));
  return call;
}

absl::Status SlowCalls::Admit(Call& call) {
  ASSIGN_OR_RETURN(call.place, places_.Take(call.caller));
  const absl::MutexLock lock(&mutex_);
  if (threads_ < max_threads_ && HasShareLeft(call.caller)) {
    ++threads_;
    running_.insert(call.caller);
    std::thread(&SlowCalls::Run, this, &call).detach();
    return absl::OkStatus();
  }
  size_t bytes = call.bytes;
  for (const Call* other : waiting_) bytes += other->bytes;
  if (waiting_.size() == kMaxWaiting || bytes > kMaxWaitingBytes)
    return absl::ResourceExhaustedError("too many calls of this kind are waiting; try again");
  waiting_.push_back(&call);
  return absl::OkStatus();
}

bool SlowCalls::Withdraw(Call& call) {
  const absl::MutexLock lock(&mutex_);
  return waiting_.remove(&call) > 0;
}

void SlowCalls::Run(Call* call) {
  while (true) {
    const std::string caller = call->caller;
    call->End(call->work(call->stop.get_token()));
    const absl::MutexLock lock(&mutex_);
    running_.erase(running_.find(caller));
    const auto next = std::ranges::find_if(waiting_, [this](const Call* one) ABSL_SHARED_LOCKS_REQUIRED(
                                                         mutex_) { return HasShareLeft(one->caller); });
    if (next == waiting_.end()) {
      --threads_;
      return;
    }
    call = *next;
    waiting_.erase(next);
    running_.insert(call->caller);
  }
}

// Without authentication, all callers have the same empty name.
bool SlowCalls::HasShareLeft(const std::string& caller) const {
  return caller.empty() || std::cmp_less(running_.count(caller), max_threads_ / 2);
}

}  // namespace chandler::api
