#include "libs/common/controller/controller.h"

#include <absl/time/clock.h>
#include <spdlog/spdlog.h>

#include "libs/common/base/waiting.h"
#include "libs/common/metrics/metrics.h"

namespace chandler::controller {
namespace {

// Many causes, such as a missing namespace or right, end without an event, so the longest delay is short.
constexpr Backoff kReconcileBackoff = {absl::Milliseconds(5), absl::Seconds(10)};

// A write normally comes back through the watcher within milliseconds. Past this, the worker moves on
// to other keys and this one keeps waiting in the queue.
constexpr absl::Duration kWritePatience = absl::Milliseconds(500);

constexpr absl::Duration kSpareWorkerLinger = absl::Seconds(2);

}  // namespace

// The names are controller-runtime's, so that existing dashboards work.
struct Controller::Metrics {
  explicit Metrics(const std::string& name)
      : labels{{"controller", name}}, queue_labels{{"controller", name}, {"name", name}} {}

  prometheus::Counter& Result(const std::string& result) const {
    prometheus::Labels with_result = labels;
    with_result["result"] = result;
    return metrics::Counters("controller_runtime_reconcile_total", "Turns taken, by result.")
        .Add(with_result);
  }

  prometheus::Histogram& QueueHistogram(const std::string& name, const std::string& help) const {
    return metrics::Histograms(name, help)
        .Add(queue_labels, std::vector{1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1000.0});
  }

  void Read(const Controller& controller, metrics::Readings& readings) const {
    const std::vector<absl::Time> turns = controller.queue_.running_since();
    double total = 0;
    double longest = 0;
    for (const absl::Time start : turns) {
      const double age = absl::ToDoubleSeconds(absl::Now() - start);
      total += age;
      longest = std::max(longest, age);
    }
    readings.Add("controller_runtime_active_workers", "Turns in progress.", labels,
                 static_cast<double>(turns.size()));
    readings.Add("controller_runtime_max_concurrent_reconciles", "The most workers that it may have.", labels,
                 controller.options_.workers);
    readings.Add("workqueue_depth", "Keys waiting for a worker.", queue_labels,
                 static_cast<double>(controller.queue_.waiting()));
    readings.Add("workqueue_unfinished_work_seconds", "The ages of the turns in progress, added up.",
                 queue_labels, total);
    readings.Add("workqueue_longest_running_processor_seconds", "The age of the oldest turn in progress.",
                 queue_labels, longest);
    const std::optional<Hindrance> hindrance = controller.hindrance();
    readings.Add("chandler_controller_stalled",
                 "Whether a controller stands still because a stream is broken.", labels,
                 hindrance && hindrance->is_fault ? 1 : 0);
  }

  const prometheus::Labels labels;
  const prometheus::Labels queue_labels;
  prometheus::Counter& succeeded = Result("success");
  prometheus::Counter& postponed = Result("requeue_after");
  prometheus::Counter& failed = Result("error");
  prometheus::Counter& errors =
      metrics::Counters("controller_runtime_reconcile_errors_total", "Turns that failed.").Add(labels);
  prometheus::Histogram& seconds =
      metrics::Histograms("controller_runtime_reconcile_time_seconds", "How long a turn takes.")
          .Add(labels,
               std::vector{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0});
  prometheus::Histogram& waited =
      QueueHistogram("workqueue_queue_duration_seconds", "How long a key waits for a worker.");
  prometheus::Histogram& worked =
      QueueHistogram("workqueue_work_duration_seconds", "How long a key holds a worker.");
  prometheus::Counter& adds =
      metrics::Counters("workqueue_adds_total", "Keys added by events.").Add(queue_labels);
  prometheus::Counter& retries =
      metrics::Counters("workqueue_retries_total", "Keys added after a failure.").Add(queue_labels);
};

std::vector<std::string> ByName(const mirror::Delta& delta) { return {delta.Latest().name}; }

KeyMapper ByIndex(mirror::Indexer indexer) {
  return [indexer = std::move(indexer)](const mirror::Delta& delta) {
    std::vector<std::string> keys;
    if (delta.before) keys.push_back(indexer(*delta.before));
    if (delta.after) keys.push_back(indexer(*delta.after));
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    std::erase(keys, "");
    return keys;
  };
}

Controller::Controller(Options options, kube::Client& client, Reconciler reconciler)
    : options_(std::move(options)),
      client_(client),
      reconciler_(std::move(reconciler)),
      metrics_(std::make_unique<Metrics>(options_.name)),
      queue_([this](absl::Duration wait) { metrics_->waited.Observe(absl::ToDoubleSeconds(wait)); }) {
  queue_.SetPaused(true);
  if (options_.leader != nullptr)
    subscriptions_.push_back(options_.leader->Subscribe([this] { UpdatePause(); }));
}

Controller::~Controller() { Stop(); }

void Controller::Stop() {
  stop_.request_stop();
  threads_.Drain();
}

void Controller::Watch(mirror::Mirror& mirror, KeyMapper mapper) {
  mirrors_.push_back(&mirror);
  const auto enqueue = [this, mapper = std::move(mapper)](const mirror::Delta& delta) {
    for (const std::string& key : mapper(delta)) Enqueue(key);
  };
  subscriptions_.push_back(mirror.OnChange(enqueue));
  subscriptions_.push_back(mirror.OnState([this] { UpdatePause(); }));
}

void Controller::Start() {
  {
    const absl::MutexLock lock(&mutex_);
    started_ = true;
  }
  UpdatePause();
  subscriptions_.push_back(
      metrics::OnScrape([this](metrics::Readings& readings) { metrics_->Read(*this, readings); }));
  const absl::MutexLock lock(&mutex_);
  HireUnlessOneIsIdle();
}

void Controller::HireUnlessOneIsIdle() {
  if (idle_workers_ > 0 || workers_ == options_.workers) return;
  ++workers_;
  ++idle_workers_;
  threads_.Run([this] { Work(); });
}

void Controller::Work() {
  const absl::MutexLock lock(&mutex_);
  while (!stop_.stop_requested()) {
    const absl::Time deadline = idle_workers_ > 1 ? absl::Now() + kSpareWorkerLinger : absl::InfiniteFuture();
    mutex_.Unlock();
    const std::optional<std::string> key = queue_.Take(stop_.get_token(), deadline);
    mutex_.Lock();
    if (!key && idle_workers_ > 1) break;
    if (!key) continue;
    --idle_workers_;
    HireUnlessOneIsIdle();
    mutex_.Unlock();
    TakeTurn(*key);
    mutex_.Lock();
    ++idle_workers_;
  }
  --workers_;
  --idle_workers_;
}

void Controller::Enqueue(const std::string& key) {
  queue_.Add(key);
  metrics_->adds.Increment();
}

std::optional<Controller::Hindrance> Controller::hindrance() const {
  for (const mirror::Mirror* mirror : mirrors_) {
    const mirror::State state = mirror->state();
    if (state == mirror::State::kCurrent) continue;
    if (state == mirror::State::kAbsent) return Hindrance{fmt::format("the {} kind", mirror->gvk().kind)};
    std::string problem = mirror->problem();
    if (problem.empty()) return Hindrance{"the watcher's first snapshots"};
    return Hindrance{std::move(problem), true};
  }
  return std::nullopt;
}

void Controller::UpdatePause() {
  const absl::MutexLock lock(&mutex_);
  queue_.SetPaused(!started_ || hindrance() || (options_.leader != nullptr && !options_.leader->leading()));
}

void Controller::TakeTurn(const std::string& key) {
  const absl::Time start = absl::Now();
  Memory memory;
  {
    const absl::MutexLock lock(&mutex_);
    if (auto kept = memories_.extract(key)) memory = std::move(kept.mapped());
  }
  if (memory.unseen_writes && !memory.unseen_writes->AwaitWrites(absl::ZeroDuration())) {
    queue_.AddAt(key, absl::Now() + kWritePatience);
  } else {
    Reconcile(key, memory);
  }
  if (memory.failures > 0 || memory.unseen_writes) {
    const absl::MutexLock lock(&mutex_);
    memories_.emplace(key, std::move(memory));
  }
  metrics_->worked.Observe(absl::ToDoubleSeconds(absl::Now() - start));
  queue_.Done(key);
}

void Controller::Reconcile(const std::string& key, Memory& memory) {
  const absl::Time start = absl::Now();
  Pass& pass = memory.unseen_writes.emplace(client_);
  const absl::StatusOr<Outcome> outcome = reconciler_(key, pass);
  metrics_->seconds.Observe(absl::ToDoubleSeconds(absl::Now() - start));
  if (pass.AwaitWrites(kWritePatience)) memory.unseen_writes.reset();

  if (outcome.ok()) {
    memory.failures = 0;
    const bool postponed = outcome->again_at != absl::InfiniteFuture();
    if (postponed) queue_.AddAt(key, outcome->again_at);
    (postponed ? metrics_->postponed : metrics_->succeeded).Increment();
    return;
  }
  queue_.AddAt(key, absl::Now() + kReconcileBackoff.After(++memory.failures));
  metrics_->failed.Increment();
  metrics_->errors.Increment();
  metrics_->retries.Increment();
  // Losing a race for an object is routine, and a repeated error is no news.
  const bool is_news = !absl::IsAborted(outcome.status()) && memory.last_error != Message(outcome.status());
  memory.last_error = Message(outcome.status());
  spdlog::log(is_news ? spdlog::level::warn : spdlog::level::debug, "{} {}: {}", options_.name, key,
              outcome.status());
}

}  // namespace chandler::controller
