#pragma once

#include <list>
#include <string>

#include "libs/common/controller/controller.h"

namespace chandler::controllers {

// Keeps the resolver from writing while OLM v1 runs in the cluster, since both would act on the same objects.
// That lasts until its Deployments are gone or scaled to zero and its Leases have lapsed; a Lease alone also
// lapses when OLM merely restarts.
class OlmV1Guard {
 public:
  // Suspends `leader` until the guard has seen the cluster.
  OlmV1Guard(const mirror::Channel& watcher, kube::Client& client, controller::Leader& leader);

  controller::Controller& runtime() { return controller_; }

  // What shows that OLM v1 is running, or "". Thread-safe.
  std::string sign() const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& key, controller::Pass& pass)
      ABSL_LOCKS_EXCLUDED(mutex_);

  controller::Leader& leader_;
  std::list<mirror::Mirror> mirrors_;
  mutable absl::Mutex mutex_;
  std::string sign_ ABSL_GUARDED_BY(mutex_);
  controller::Controller controller_;
};

}  // namespace chandler::controllers
