#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libs/common/base/listeners.h"
#include "libs/common/controller/leader.h"
#include "services/resolver/controllers/catalog_publisher.h"
#include "services/resolver/controllers/identity.h"
#include "services/resolver/solve/plan.h"

namespace chandler::controllers {

// A ClusterExtension or an Operator, as far as the others are concerned.
struct Participant {
  const kube::Object& object;
  std::string kind;
  select::Request request;  // Its `installed` is filled in from below.
  std::optional<BundleIdentity> installed;
  std::optional<BundleIdentity> held;  // What it is deploying, or has deployed.
  bool adds_dependencies = false;
  std::optional<std::string> approved;  // These three are as in solve::Member.
  bool rolls_back = false;
  std::optional<BundleIdentity> retained;

  std::string Key() const { return rollout::Owner{kind, object.name}.Key(); }
};

// Makes every decision in the cluster, one at a time, and remembers each target before the next, so that two
// upgrades cannot jointly break a dependent. Thread-safe.
class Planner {
 public:
  // Visits every participant of one kind, from mirrors. Returns false if those are not current.
  using Census = std::function<bool(const std::function<void(const Participant&)>&)>;

  struct Verdict {
    solve::Plan plan;
    select::Request request;
    std::string obstacle;           // The plan's, or else its decision's failure in words.
    std::optional<bool> is_needed;  // Set for a dependency that was added.
  };

  Planner(CatalogPublisher& publisher, controller::Leader& leader);

  // `wake` gets the name of a participant whose verdict may have changed. Join before any controller starts.
  [[nodiscard]] Subscription Join(const std::string& kind, Census census,
                                  std::function<void(const std::string&)> wake);

  // The verdict points into `catalogs`. Unavailable until every participant is known.
  absl::StatusOr<Verdict> Decide(const Participant& participant, const select::CatalogList& catalogs)
      ABSL_LOCKS_EXCLUDED(mutex_);

  struct Rehearsal {
    Verdict verdict;
    const catalog::Bundle* bundle = nullptr;  // The target, or else the one that the obstacle is about.
    std::vector<solve::Provision> needs;      // That bundle's.
    bool needs_approval = false;
  };

  // What `participant` would get once approved, among the others as the mirrors show them. It records
  // nothing, and so works on any replica.
  absl::StatusOr<Rehearsal> Rehearse(const Participant& participant,
                                     const select::CatalogList& catalogs) const;

  // For a participant that is being deleted: why its teardown must wait, or "".
  std::string Leave(const Participant& participant) ABSL_LOCKS_EXCLUDED(mutex_);
  // The same for a teardown that something else has started, such as a foreground deletion.
  std::string TeardownHold(const std::string& key) ABSL_LOCKS_EXCLUDED(mutex_);

  void Forget(const std::string& key) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Entry {
    solve::Member member;
    std::string installed_key;
    std::string rolling_out_key;
    std::string retained_key;
    std::string signature;     // Changes whenever what the others see of it does.
    bool is_watchful = false;  // Its last verdict depended on the others.

    void Update(const Participant& participant);
  };

  bool Seed() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entry& Record(const Participant& participant) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Announce(Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WakeWatchful(const Entry* except) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  static std::vector<const solve::Member*> OthersThan(const Entry& entry,
                                                      const std::map<std::string, Entry>& entries);
  std::string HoldOf(const Entry& entry) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::vector<Census> censuses_;
  Listeners<const std::string&> wakers_;
  absl::Mutex mutex_;
  std::map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> seeded_ = false;  // Another leader may have changed anything.
  std::vector<Subscription> subscriptions_;
};

}  // namespace chandler::controllers
