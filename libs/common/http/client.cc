#include "libs/common/http/client.h"

#include <algorithm>
#include <deque>
#include <thread>

#include <absl/synchronization/blocking_counter.h>
#include <absl/synchronization/mutex.h>

#include "libs/common/http/fuse.h"
#include "libs/common/http/transfer.h"

namespace chandler::http {

// Owns the multi handle, which only its thread touches.
class Client::Loop {
 public:
  struct Job {
    Job(const Request& request, absl::BlockingCounter& counter) : transfer(request), pending(counter) {}

    bool IsCalledOff() const {
      const Request& request = transfer.request();
      return request.stop.stop_requested() || (request.may_send && !request.may_send());
    }

    Transfer transfer;
    absl::BlockingCounter& pending;
    CURLcode code = CURLE_OK;
  };

  Loop() : multi_(curl_multi_init()), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

  ~Loop() {
    thread_.request_stop();
    Wake();
    thread_.join();
    curl_multi_cleanup(multi_);
  }

  void Submit(std::deque<Job>& jobs) {
    const absl::MutexLock lock(&mutex_);
    for (Job& job : jobs) submitted_.push_back(&job);
    Wake();
  }

  void Wake() { curl_multi_wakeup(multi_); }

 private:
  // libcurl 7.88 can leave one stream's response in its buffers while reading for another, and then waits
  // for the socket. So after any traffic it is run again, at growing intervals. A run costs a system call for
  // each transfer, so the first waits long enough that in a burst the next traffic makes it needless.
  void Run(const std::stop_token& stop) {
    constexpr int kShortestWaitMs = 5;
    constexpr int kLongestWaitMs = 10'000;
    int wait_ms = kLongestWaitMs;
    std::optional<Fuse> fuse;
    while (!stop.stop_requested()) {
      int active_sockets = 0;
      curl_multi_poll(multi_, nullptr, 0, wait_ms, &active_sockets);
      const size_t before = running_.size();
      StartSubmitted();
      const size_t started = running_.size();
      // libcurl may send in any call up to the next poll: what was queued, what waited for a connection, and
      // what it repeats.
      const bool guarded = std::ranges::any_of(
          running_, [](const auto& entry) { return entry.second->transfer.request().may_send != nullptr; });
      if (guarded) (fuse ? *fuse : fuse.emplace()).Light();
      CancelCalledOff();
      int count = 0;
      curl_multi_perform(multi_, &count);
      while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
        Complete(message->easy_handle, message->data.result);
      }
      if (guarded) fuse->PutOut();
      const bool had_traffic = active_sockets > 0 || started != before || running_.size() != started;
      wait_ms = had_traffic && !running_.empty() ? kShortestWaitMs : std::min(wait_ms * 8, kLongestWaitMs);
    }
  }

  void StartSubmitted() {
    const absl::MutexLock lock(&mutex_);
    for (Job* job : std::exchange(submitted_, {})) {
      if (!job->transfer.refusal().ok() || job->IsCalledOff()) {
        job->code = CURLE_ABORTED_BY_CALLBACK;
        job->pending.DecrementCount();
        continue;
      }
      running_.emplace(job->transfer.handle(), job);
      curl_multi_add_handle(multi_, job->transfer.handle());
    }
  }

  void CancelCalledOff() {
    for (auto next = running_.begin(); next != running_.end();) {
      const auto [handle, job] = *next++;
      if (job->IsCalledOff()) Complete(handle, CURLE_ABORTED_BY_CALLBACK);
    }
  }

  void Complete(CURL* handle, CURLcode code) {
    curl_multi_remove_handle(multi_, handle);
    Job* job = running_.extract(handle).mapped();
    job->code = code;
    job->pending.DecrementCount();
  }

  CURLM* const multi_;
  absl::flat_hash_map<CURL*, Job*> running_;
  absl::Mutex mutex_;
  std::vector<Job*> submitted_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

Client::Client() {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  loop_ = std::make_unique<Loop>();
}

Client::~Client() = default;

absl::StatusOr<Response> Client::Send(const Request& request) {
  return std::move(SendAll({&request, 1}).front());
}

std::vector<absl::StatusOr<Response>> Client::SendAll(std::span<const Request> requests) {
  if (requests.empty()) return {};
  absl::BlockingCounter pending(static_cast<int>(requests.size()));
  const auto wake = [this] { loop_->Wake(); };
  std::deque<Loop::Job> jobs;
  std::deque<std::stop_callback<decltype(wake)>> wakers;
  for (const Request& request : requests) {
    jobs.emplace_back(request, pending);
    wakers.emplace_back(request.stop, wake);
  }
  loop_->Submit(jobs);
  pending.Wait();
  std::vector<absl::StatusOr<Response>> results;
  results.reserve(jobs.size());
  for (Loop::Job& job : jobs) results.push_back(job.transfer.Finish(job.code));
  return results;
}

std::string Escape(std::string_view text) {
  if (text.empty()) return {};  // libcurl takes a length of 0 to mean strlen.
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

std::optional<absl::Duration> RetryAfter(const Response& response, absl::Time now) {
  const std::string value(Lookup(response.headers, "retry-after"));
  if (const auto seconds = ParseInteger<uint32_t>(value)) return absl::Seconds(*seconds);
  const time_t date = curl_getdate(value.c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return std::max(absl::FromTimeT(date) - now, absl::ZeroDuration());
}

}  // namespace chandler::http
