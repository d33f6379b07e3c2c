#include "services/status/controllers/installed_operators.h"

#include "services/status/adoption/olm_v0.h"
#include "services/status/aggregate/compatibility.h"

namespace chandler::status {

InstalledOperators::InstalledOperators(ClusterOperator& target, const mirror::Channel& watcher,
                                       kube::Client& client, controller::Leader& leader)
    : target_(target),
      watcher_(watcher),
      versions_(watcher, {.gvk = {"config.openshift.io", "v1", "ClusterVersion"}},
                {.fields = {"status.desired.version"}}),
      controller_(std::make_unique<controller::Controller>(
          controller::Controller::Options{.name = "installed-operators", .leader = &leader}, client,
          [this](const std::string& /*key*/, controller::Pass& /*pass*/) { return Reconcile(); })) {
  Follow(versions_);
  subscriptions_.push_back(target_.changes().Add([this] { Wake(); }));
}

// The worker adds listeners and listeners wake the worker, so neither can simply outlive the other.
InstalledOperators::~InstalledOperators() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = true;
}

void InstalledOperators::Wake() {
  const absl::MutexLock lock(&mutex_);
  if (!stopping_) controller_->Enqueue("cluster");
}

// Not Controller::Watch, which would stand still for an absent kind.
void InstalledOperators::Follow(mirror::Mirror& mirror) {
  subscriptions_.push_back(mirror.OnChange([this](const mirror::Delta& delta) {
    const bool is_same = delta.before && delta.after && delta.before->fields == delta.after->fields &&
                         delta.before->annotations == delta.after->annotations &&
                         delta.before->labels == delta.after->labels;
    if (!is_same) Wake();
  }));
  subscriptions_.push_back(mirror.OnState([this] { Wake(); }));
  Wake();
}

absl::StatusOr<controller::Outcome> InstalledOperators::Reconcile() {
  const mirror::State state = versions_.state();
  if (state == mirror::State::kUnsynced) return controller::Outcome::Done();
  std::optional<conditions::Condition> finding;
  if (state == mirror::State::kCurrent) {
    if (!csvs_) {
      csvs_ = std::make_unique<mirror::Mirror>(
          watcher_,
          kube::Query{.gvk = adoption::kCsvKind,
                      .label_selector = fmt::format("!{}", adoption::kCopiedFromLabel)},
          kube::Projection{.fields = {"status.reason"}});
      revisions_ = std::make_unique<mirror::Mirror>(
          watcher_,
          kube::Query{.gvk = {"olm.operatorframework.io", "v1", "ClusterObjectSet"},
                      .label_selector = "olm.operatorframework.io/owner-kind=ClusterExtension"},
          kube::Projection{.fields = {"spec.revision", "spec.lifecycleState"}});
      Follow(*csvs_);
      Follow(*revisions_);
    }
    if (csvs_->state() == mirror::State::kUnsynced || revisions_->state() == mirror::State::kUnsynced) {
      return controller::Outcome::Done();
    }
    finding = Check();
  }
  const absl::Status stored = target_.StoreCompatibility(finding);
  if (!absl::IsNotFound(stored)) RETURN_IF_ERROR(stored);  // The ClusterOperator's creation is an event.
  return controller::Outcome::Done();
}

conditions::Condition InstalledOperators::Check() const {
  const std::vector<kube::ObjectPtr> all_csvs = csvs_->All();
  std::vector<aggregate::InstalledCsv> csvs;
  for (const kube::ObjectPtr& csv : all_csvs) {
    if (adoption::IsCopiedCsv(*csv, controller::FieldsOf(*csv))) continue;
    csvs.push_back({csv->ns + "/" + csv->name, Lookup(csv->annotations, "operatorframework.io/properties")});
  }

  const std::vector<kube::ObjectPtr> revisions = revisions_->All();
  std::map<std::string_view, std::pair<int64_t, const kube::Object*>> highest;  // By extension.
  for (const kube::ObjectPtr& revision : revisions) {
    const json::Value fields = controller::FieldsOf(*revision);
    if (json::Text(fields, "spec.lifecycleState") == "Archived") continue;
    const int64_t number = json::Integer(fields, "spec.revision");
    auto& best = highest[Lookup(revision->labels, "olm.operatorframework.io/owner-name")];
    if (best.second == nullptr || number > best.first) best = {number, revision.get()};
  }
  std::vector<aggregate::InstalledExtension> extensions;
  extensions.reserve(highest.size());
  for (const auto& [name, best] : highest) {
    const TextMap& annotations = best.second->annotations;
    extensions.push_back({name, Lookup(annotations, "olm.operatorframework.io/bundle-name"),
                          Lookup(annotations, "olm.properties")});
  }

  const kube::ObjectPtr version = versions_.Find("version");
  const json::Value fields = version ? controller::FieldsOf(*version) : json::Value();
  return aggregate::CheckCompatibility(json::Text(fields, "status.desired.version"), csvs, extensions);
}

}  // namespace chandler::status
