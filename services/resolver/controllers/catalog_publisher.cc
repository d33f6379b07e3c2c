#include "services/resolver/controllers/catalog_publisher.h"

#include "libs/common/base/clock.h"
#include "libs/common/conditions/condition.h"
#include "services/resolver/controllers/catalog_metrics.h"

namespace chandler::controllers {
namespace {

constexpr char kAllCatalogs[] = "all";

// Enough to load a large catalog from the disk cache after a restart.
constexpr absl::Duration kEditionPatience = absl::Seconds(5);

catalog::Edition EditionOf(const json::Value& status, std::shared_ptr<const catalog::Snapshot> snapshot) {
  return {std::move(snapshot), std::string(Split(json::Text(status, "resolvedSource.image.ref"), '@').back()),
          ParseTimestamp(json::Text(status, "lastUnpacked")).value_or(absl::UnixEpoch())};
}

CatalogPublisher::Change ChangeBetween(const select::CatalogList* before, const select::CatalogList& after) {
  const auto standing = [](const select::Catalog& catalog) {
    return std::tuple(std::tie(catalog.name, catalog.priority, catalog.labels, catalog.problem),
                      catalog.snapshot != nullptr);
  };
  if (before == nullptr || !std::ranges::equal(before->catalogs(), after.catalogs(), {}, standing, standing))
    return std::nullopt;
  std::vector<std::string> packages;
  for (size_t i = 0; i < after.catalogs().size(); ++i) {
    const catalog::Snapshot* old_content = before->catalogs()[i].snapshot.get();
    const catalog::Snapshot* new_content = after.catalogs()[i].snapshot.get();
    if (old_content != new_content)
      std::ranges::move(catalog::ChangedPackages(old_content, new_content), std::back_inserter(packages));
  }
  return packages;
}

// Why a catalog's status names no content.
std::string ProblemInStatus(const json::Value& fields) {
  const conditions::Conditions stored = conditions::FromJson(json::Items(fields, "status.conditions"));
  const conditions::Condition* progressing = conditions::Find(stored, "Progressing");
  return progressing == nullptr || progressing->reason == "Succeeded" ? std::string(kStillLoading)
                                                                      : progressing->message;
}

}  // namespace

const select::Catalog* FindCatalog(const select::CatalogList* list, std::string_view name) {
  if (list == nullptr) return nullptr;
  const auto found = std::ranges::find(list->catalogs(), name, &select::Catalog::name);
  return found == list->catalogs().end() ? nullptr : &*found;
}

CatalogPublisher::CatalogPublisher(mirror::Mirror& catalogs, Images& images, kube::Client& client)
    : catalogs_(catalogs),
      images_(images),
      pulls_([this](const std::string& /*name*/) { controller_.Enqueue(kAllCatalogs); }),
      controller_({.name = "catalog-publisher"}, client, std::bind_front(&CatalogPublisher::Reconcile, this)),
      metrics_(PublishCatalogMetrics(catalogs, holder_)) {
  controller_.Watch(catalogs, [](const mirror::Delta&) { return std::vector<std::string>{kAllCatalogs}; });
  controller_.Enqueue(kAllCatalogs);
}

absl::StatusOr<controller::Outcome> CatalogPublisher::Reconcile(const std::string& /*key*/,
                                                                controller::Pass& /*pass*/) {
  std::shared_ptr<const select::CatalogList> before = holder_.Get();
  std::vector<select::Catalog> catalogs;
  StringSet digests;
  const std::vector<kube::ObjectPtr> objects = catalogs_.All();
  for (const kube::ObjectPtr& object : objects) {
    const json::Value fields = controller::FieldsOf(*object);
    if (object->deleted || json::Text(fields, "spec.availabilityMode") == "Unavailable") continue;
    catalogs.push_back(Load(*object, fields, FindCatalog(before.get(), object->name), digests));
  }
  holder_.Set(std::move(catalogs));
  const std::shared_ptr<const select::CatalogList> after = holder_.Get();
  PublishEditions(objects, *after);
  listeners_.Notify(ChangeBetween(before.get(), *after));
  if (before) {
    for (const select::Catalog& old : before->catalogs()) {
      if (FindCatalog(after.get(), old.name) == nullptr) pulls_.Forget(old.name);
    }
    if (before->fingerprint() == after->fingerprint()) return controller::Outcome::Done();
  }
  before.reset();
  images_.KeepCatalogs(std::move(digests));
  return controller::Outcome::Done();
}

absl::StatusOr<catalog::Edition> CatalogPublisher::FindEdition(std::string_view name) const {
  const auto find = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) -> absl::StatusOr<catalog::Edition> {
    if (const auto ahead = anticipated_.find(name); ahead != anticipated_.end()) return ahead->second.edition;
    if (!editions_) return absl::UnavailableError(ToAbsl(kStillLoading));
    const auto found = editions_->find(name);
    if (found == editions_->end()) return absl::NotFoundError("no such catalog is served");
    if (!found->second.snapshot) return absl::UnavailableError(ToAbsl(kStillLoading));
    return found->second;
  };
  const auto is_settled = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return !absl::IsUnavailable(find().status());
  };
  const absl::MutexLock lock(&mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&is_settled), kEditionPatience);
  return find();
}

void CatalogPublisher::Anticipate(const kube::Object& object, const json::Value& status,
                                  std::shared_ptr<const catalog::Snapshot> snapshot) {
  const absl::MutexLock lock(&mutex_);
  anticipated_[object.name] = {object.resource_version, EditionOf(status, std::move(snapshot))};
  controller_.Enqueue(kAllCatalogs);  // The object may have moved on already.
}

void CatalogPublisher::PublishEditions(const std::vector<kube::ObjectPtr>& objects,
                                       const select::CatalogList& list) {
  StringMap<catalog::Edition> editions;
  const absl::MutexLock lock(&mutex_);
  if (!editions_) editions_.emplace();
  for (const kube::ObjectPtr& object : objects) {
    if (const auto ahead = anticipated_.find(object->name);
        ahead != anticipated_.end() &&
        !kube::IsAtLeast(ahead->second.replaced_version, object->resource_version)) {
      anticipated_.erase(ahead);
    }
    const select::Catalog* listed = FindCatalog(&list, object->name);
    const json::Value fields = controller::FieldsOf(*object);
    const std::string_view named = json::Text(fields, "status.resolvedSource.image.ref");
    if (listed == nullptr || named.empty()) continue;
    editions[object->name] = listed->image == named ? EditionOf(json::At(fields, "status"), listed->snapshot)
                                                    : (*editions_)[object->name];
  }
  editions_->swap(editions);
  // The mirror is asked again, since a catalog may be newer than `objects`.
  absl::erase_if(anticipated_, [&](const auto& entry) { return catalogs_.Find(entry.first) == nullptr; });
}

select::Catalog CatalogPublisher::Load(const kube::Object& object, const json::Value& fields,
                                       const select::Catalog* previous, StringSet& digests) {
  select::Catalog catalog = {.name = object.name,
                             .priority = static_cast<int32_t>(json::Integer(fields, "spec.priority")),
                             .labels = object.labels};
  const std::string image(json::Text(fields, "status.resolvedSource.image.ref"));
  const absl::StatusOr<image::Reference> reference = image::ParseReference(image);
  if (!reference.ok()) {
    pulls_.Forget(object.name);
    catalog.problem = ProblemInStatus(fields);
    return catalog;
  }
  digests.insert(reference->digest);
  if (std::shared_ptr<const catalog::Snapshot> loaded = images_.LoadedCatalog(reference->digest)) {
    pulls_.Forget(object.name);
    catalog.image = image;
    catalog.snapshot = std::move(loaded);
    return catalog;
  }
  const auto state =
      pulls_.Poll(object.name, {.id = image,
                                .registry = reference->registry,
                                .run = std::bind_front(&Images::PullCatalog, &images_, *reference),
                                .is_final = std::bind_front(Images::IsFinal, *reference)});
  if (previous != nullptr && previous->snapshot) {
    catalog.image = previous->image;
    catalog.snapshot = previous->snapshot;
  } else {
    // A success has woken this controller already.
    catalog.problem = state.result && !state.result->ok() ? Message(state.result->status()) : kStillLoading;
  }
  return catalog;
}

}  // namespace chandler::controllers
