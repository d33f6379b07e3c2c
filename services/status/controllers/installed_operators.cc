#include "services/status/controllers/installed_operators.h"

#include "libs/olm_v0/csv.h"

namespace chandler::status {
namespace {

std::string NameOfCsv(const kube::Object& csv) { return fmt::format("{}/{}", csv.ns, csv.name); }

std::string ExtensionOf(const kube::Object& revision) {
  return std::string(Lookup(revision.labels, "olm.operatorframework.io/owner-name"));
}

}  // namespace

InstalledOperators::InstalledOperators(ClusterOperator& target, const mirror::Channel& watcher,
                                       kube::Client& client, controller::Leader& leader)
    : target_(target),
      watcher_(watcher),
      versions_(watcher, {.gvk = {"config.openshift.io", "v1", "ClusterVersion"}},
                {.fields = {"status.desired.version"}}),
      controller_(std::make_unique<controller::Controller>(
          controller::Controller::Options{.name = "installed-operators", .leader = &leader}, client,
          [this](const std::string& /*key*/, controller::Pass& /*pass*/) { return Reconcile(); })) {
  // Not Controller::Watch, which would stand still for an absent kind.
  subscriptions_.push_back(versions_.OnChange([this](const mirror::Delta& /*delta*/) { Wake(); }));
  subscriptions_.push_back(versions_.OnState([this] { Wake(); }));
  subscriptions_.push_back(target_.changes().Add([this] { Wake(); }));
  Wake();
}

// The worker adds listeners and listeners wake the worker, so neither can simply outlive the other.
InstalledOperators::~InstalledOperators() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = true;
}

void InstalledOperators::Wake(const std::function<void(News&)>& note) {
  const absl::MutexLock lock(&mutex_);
  if (note) note(news_);
  if (!stopping_) controller_->Enqueue("cluster");
}

void InstalledOperators::Follow(mirror::Mirror& mirror, const mirror::Indexer& name_of,
                                StringSet News::* names) {
  subscriptions_.push_back(mirror.OnChange([this, name_of, names](const mirror::Delta& delta) {
    const bool is_same = delta.before && delta.after && delta.before->fields == delta.after->fields &&
                         delta.before->annotations == delta.after->annotations &&
                         delta.before->labels == delta.after->labels;
    if (is_same) return;
    Wake([&](News& news) {
      if (delta.before) (news.*names).insert(name_of(*delta.before));
      if (delta.after) (news.*names).insert(name_of(*delta.after));
    });
  }));
  subscriptions_.push_back(mirror.OnState([this] { Wake([](News& news) { news.is_partial = true; }); }));
}

void InstalledOperators::FollowOperators() {
  csvs_ = std::make_unique<mirror::Mirror>(watcher_, olm_v0::OriginalCsvs(),
                                           kube::Projection{.fields = {"status.reason"}});
  revisions_ = std::make_unique<mirror::Mirror>(
      watcher_,
      kube::Query{.gvk = {"olm.operatorframework.io", "v1", "ClusterObjectSet"},
                  .label_selector = "olm.operatorframework.io/owner-kind=ClusterExtension"},
      kube::Projection{.fields = {"spec.revision", "spec.lifecycleState"}}, ExtensionOf);
  Follow(*csvs_, NameOfCsv, &News::csvs);
  Follow(*revisions_, ExtensionOf, &News::extensions);
}

absl::StatusOr<controller::Outcome> InstalledOperators::Reconcile() {
  const mirror::State state = versions_.state();
  if (state == mirror::State::kUnsynced) return controller::Outcome::Done();
  std::optional<conditions::Condition> finding;
  if (state == mirror::State::kCurrent) {
    if (!csvs_) FollowOperators();
    finding = Check();
    if (!finding) return controller::Outcome::Done();
  }
  const absl::Status stored = target_.StoreCompatibility(finding);
  if (!absl::IsNotFound(stored)) RETURN_IF_ERROR(stored);  // The ClusterOperator's creation is an event.
  return controller::Outcome::Done();
}

std::optional<conditions::Condition> InstalledOperators::Check() {
  News news;
  {
    const absl::MutexLock lock(&mutex_);
    std::swap(news, news_);
  }
  if (csvs_->state() == mirror::State::kUnsynced || revisions_->state() == mirror::State::kUnsynced) {
    blockers_.reset();
    return std::nullopt;
  }
  const kube::ObjectPtr cluster = versions_.Find("version");
  const json::Value fields = cluster ? controller::FieldsOf(*cluster) : json::Value();
  const std::string_view version = json::Text(fields, "status.desired.version");
  if (news.is_partial || !blockers_ || blockers_->cluster_version() != version) {
    blockers_.emplace(std::string(version));
    for (const kube::ObjectPtr& csv : csvs_->All()) news.csvs.insert(NameOfCsv(*csv));
    for (const kube::ObjectPtr& revision : revisions_->All()) news.extensions.insert(ExtensionOf(*revision));
  }
  for (const std::string& name : news.csvs) {
    const std::vector<std::string_view> parts = Split(name, '/');
    blockers_->PutCsv(name, csvs_->Find(parts.back(), parts.front()));
  }
  for (const std::string& name : news.extensions) blockers_->PutExtension(name, revisions_->Indexed(name));
  return blockers_->Finding();
}

}  // namespace chandler::status
