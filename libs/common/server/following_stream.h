#pragma once

#include <functional>
#include <memory>

#include <grpcpp/support/server_callback.h>

#include "libs/common/access/guard.h"
#include "libs/common/access/lane.h"
#include "libs/common/server/convert.h"

namespace chandler::server {

// What one stream follows. Its calls run on a lane, one at a time, and an error ends the stream.
template <typename Response>
class StreamSource {
 public:
  virtual ~StreamSource() = default;

  // Called once the caller is cleared. `wake` asks for a call of Next, from any thread, and never blocks. It
  // may be used until the result is destroyed.
  virtual absl::StatusOr<Subscription> Open(std::function<void()> wake) = 0;

  // Fills the empty `response`, or says that there is nothing to send.
  virtual absl::StatusOr<bool> Next(Response& response) = 0;
};

// A call that sends a source's news for as long as its caller has the rights. It has at most one step
// outstanding, on the lane or as a write. So it has no queue, news that come meanwhile are sent together, and
// whoever brings them waits for no connection. It deletes itself.
template <typename Response>
class FollowingStream final : public grpc::ServerWriteReactor<Response> {
 public:
  explicit FollowingStream(const absl::Status& refusal) { End(refusal); }

  FollowingStream(std::unique_ptr<StreamSource<Response>> source, access::Lane& lane,
                  const access::Guard& guard, access::Credential credential, access::Guard::Needs needs)
      : source_(std::move(source)), lane_(&lane) {
    attendance_ = guard.Attend(std::move(credential), std::move(needs),
                               [this](const absl::Status& verdict) { verdict.ok() ? Wake() : End(verdict); });
  }

 private:
  static absl::Status Closed() { return absl::UnavailableError("the stream was closed"); }

  void OnWriteDone(bool ok) override { EndStep(ok ? absl::OkStatus() : Closed()); }
  void OnCancel() override { End(Closed()); }

  void OnDone() override {
    attendance_.reset();
    subscription_.reset();
    End(Closed());  // Waits for the thread that finished the call to let go of the lock.
    delete this;
  }

  void Wake() ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    has_news_ = true;
    Advance();
  }

  void End(const absl::Status& cause) ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    end_.Update(cause);
    Advance();
  }

  void EndStep(const absl::Status& outcome) ABSL_LOCKS_EXCLUDED(mutex_) {
    response_.Clear();
    const absl::MutexLock lock(&mutex_);
    busy_ = false;
    end_.Update(outcome);
    Advance();
  }

  void Advance() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (busy_ || (end_.ok() && !has_news_)) return;
    busy_ = true;
    if (end_.ok() && lane_->Add([this] { Step(); })) return;
    end_.Update(absl::ResourceExhaustedError("too many streams wait for their turn"));
    this->Finish(ToGrpc(end_));
  }

  void Step() ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::StatusOr<bool> is_filled = Fetch();
    is_filled.value_or(false) ? this->StartWrite(&response_) : EndStep(is_filled.status());
  }

  absl::StatusOr<bool> Fetch() ABSL_LOCKS_EXCLUDED(mutex_) {
    if (!subscription_) {
      ASSIGN_OR_RETURN(subscription_, source_->Open([this] { Wake(); }));
    }
    {
      const absl::MutexLock lock(&mutex_);
      RETURN_IF_ERROR(end_);
      has_news_ = false;
    }
    return source_->Next(response_);
  }

  const std::unique_ptr<StreamSource<Response>> source_;
  access::Lane* const lane_ = nullptr;
  Subscription attendance_;

  // These belong to the outstanding step.
  std::optional<Subscription> subscription_;
  Response response_;

  absl::Mutex mutex_;
  bool has_news_ ABSL_GUARDED_BY(mutex_) = false;
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;  // In a step, or finished.
  absl::Status end_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::server
