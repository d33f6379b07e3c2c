// Random operations, compared with models too simple to be wrong.
#include <random>
#include <thread>

#include "chandler/watcher/v1/watcher.pb.h"
#include "libs/common/controller/work_queue.h"
#include "libs/common/mirror/store.h"
#include "services/watcher/view.h"
#include "tests/support/base/matchers.h"

namespace chandler {
namespace {

constexpr unsigned kSeeds = 150;
constexpr int kSteps = 200;

struct QueueModel {
  std::vector<std::string> waiting;
  std::map<std::string, bool> running;  // Whether it has earned another turn.
  std::map<std::string, absl::Time> timers;
  bool paused = false;

  void Add(const std::string& key) {
    if (running.contains(key)) {
      running[key] = true;
    } else if (std::ranges::count(waiting, key) == 0) {
      waiting.push_back(key);
    }
  }

  std::optional<std::string> Take(absl::Time now) {
    while (true) {
      const auto next = std::ranges::min_element(timers, {}, [](const auto& timer) { return timer.second; });
      if (next == timers.end() || next->second > now) break;
      Add(timers.extract(next).key());
    }
    if (paused || waiting.empty()) return std::nullopt;
    std::string key = waiting.front();
    waiting.erase(waiting.begin());
    running[key] = false;
    return key;
  }
};

TEST(WorkQueueTest, AgreesWithItsModelOnAMovedClock) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    controller::WorkQueue queue;
    QueueModel model;
    absl::Time now = absl::UnixEpoch();
    for (int step = 0; step < kSteps; ++step) {
      const std::string key = std::to_string(random() % 5);
      const unsigned action = random() % 10;
      now += absl::Seconds(random() % 2);
      if (action < 2) {
        queue.Add(key);
        model.Add(key);
      } else if (action < 4) {
        const absl::Time time = now + absl::Seconds(random() % 12);
        queue.AddAt(key, time);
        model.timers[key] = model.timers.contains(key) ? std::min(model.timers[key], time) : time;
      } else if (action == 4) {
        model.paused = random() % 3 == 0;
        queue.SetPaused(model.paused);
      } else if (action < 7) {
        ASSERT_EQ(queue.TryTake(now), model.Take(now));
      } else if (const auto turn = model.running.extract(key)) {
        queue.Done(key);
        if (turn.mapped()) model.Add(key);
      }
      ASSERT_EQ(queue.waiting(), model.waiting.size());
    }
  }
}

TEST(WorkQueueTest, TakeWaitsForATimerAndEndsOnStop) {
  controller::WorkQueue queue;
  std::stop_source stop;
  queue.AddAt("later", absl::Now() + absl::Milliseconds(5));
  EXPECT_EQ(queue.Take(stop.get_token()), "later");
  const std::jthread worker([&] { EXPECT_EQ(queue.Take(stop.get_token()), std::nullopt); });
  stop.request_stop();
}

// A cluster, a watcher's view of it and one mirror, each moved a step at a time. Objects are name to version.
class Relay {
 public:
  explicit Relay(unsigned seed) : random_(seed) { StartWatcher(); }

  void Step() {
    const unsigned action = random_() % 40;
    if (action < 16) return ChangeCluster(action < 9);
    if (action < 31) return static_cast<void>(Deliver());
    if (action < 34) return Relist();
    if (action < 37) return Reconnect();
    following_ = false;
    if (action == 37) return view_->MarkStale("down");
    if (action == 38) return StartWatcher();
    truth_.clear();
    view_->MarkAbsent();
    published_ = truth_;
  }

  void ExpectToConverge() {
    Relist();
    while (Deliver()) continue;
    EXPECT_EQ(store_.state(), mirror::State::kCurrent);
    EXPECT_EQ(Held(), truth_);
    EXPECT_TRUE(store_.AwaitVersion(std::to_string(version_), absl::ZeroDuration()));
    EXPECT_FALSE(store_.AwaitVersion(std::to_string(version_ + 1), absl::ZeroDuration()));
  }

 private:
  static kube::Object ObjectOf(const std::string& name, const std::string& version) {
    return {.name = name, .ns = "ns", .uid = name, .resource_version = version};
  }
  static std::string Parity(const kube::Object& object) {
    return object.resource_version.back() % 2 == 0 ? "even" : "odd";
  }

  void StartWatcher() {
    view_.emplace(watcher::View::Limits{.batch_bytes = 1 + random_() % 80, .tombstones = random_() % 4});
    Reconnect();
  }

  void Reconnect() {
    store_.Disconnect("cut");
    cursor_ = view_->Open(token_);
  }

  void ChangeCluster(bool put) {
    const kube::Object object = ObjectOf(std::to_string(random_() % 8), std::to_string(++version_));
    if (put) truth_[object.name] = object.resource_version;
    if ((!put && truth_.erase(object.name) == 0) || !following_) return;
    put ? view_->Put(object) : view_->Remove(object);
    published_ = truth_;
  }

  void Relist() {
    view_->StartList();
    view_->AddListed(ObjectOf("from-a-failed-list", "1"));
    view_->StartList();
    for (const auto& [name, version] : truth_) {
      view_->AddListed(ObjectOf(name, version));
      Deliver();
    }
    view_->EndList(std::to_string(version_));
    published_ = truth_;
    following_ = true;
  }

  TextMap Held() const {
    TextMap held;
    for (const kube::ObjectPtr& object : store_.All()) held[object->name] = object->resource_version;
    return held;
  }

  bool Deliver() {
    const std::string bytes = view_->Next(cursor_).value();
    if (bytes.empty()) return false;
    watcher::v1::WatchResponse response;
    EXPECT_TRUE(response.ParseFromString(bytes));
    const TextMap before = Held();
    TextMap replayed = before;
    for (const mirror::Delta& delta : store_.Take(response)) {
      EXPECT_EQ(Lookup(replayed, delta.Latest().name), delta.before ? delta.before->resource_version : "");
      replayed.erase(delta.Latest().name);
      if (delta.after) replayed[delta.after->name] = delta.after->resource_version;
    }
    // Only a response with a token completes something, and nothing else may show.
    const bool whole = !response.resume_token().empty();
    if (whole) token_ = response.resume_token();
    EXPECT_EQ(Held(), whole ? published_ : before);
    EXPECT_EQ(Held(), replayed);
    if (whole) EXPECT_EQ(store_.state() == mirror::State::kCurrent, following_);
    std::vector<kube::ObjectPtr> odd = store_.All();
    std::erase_if(odd, [](const kube::ObjectPtr& object) { return Parity(*object) != "odd"; });
    EXPECT_EQ(store_.Indexed("odd"), odd);
    return true;
  }

  std::mt19937 random_;
  int version_ = 1;
  TextMap truth_;
  TextMap published_;  // The truth when the view last knew it.
  bool following_ = false;
  std::optional<watcher::View> view_;
  watcher::View::Cursor cursor_;
  std::string token_;
  mirror::Store store_{Parity};
};

TEST(MirrorTest, ShowsOnlyWholeStatesAndEndsEqualToTheCluster) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Relay relay(seed);
    for (int step = 0; step < kSteps && !HasFailure(); ++step) relay.Step();
    relay.ExpectToConverge();
  }
}

}  // namespace
}  // namespace chandler
