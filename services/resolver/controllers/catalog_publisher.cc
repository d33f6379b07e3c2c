#include "services/resolver/controllers/catalog_publisher.h"

#include "libs/common/conditions/condition.h"

namespace chandler::controllers {
namespace {

constexpr char kAllCatalogs[] = "all";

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
      controller_({.name = "catalog-publisher"}, client,
                  std::bind_front(&CatalogPublisher::Reconcile, this)) {
  controller_.Watch(catalogs, [](const mirror::Delta&) { return std::vector<std::string>{kAllCatalogs}; });
  controller_.Enqueue(kAllCatalogs);
}

absl::StatusOr<controller::Outcome> CatalogPublisher::Reconcile(const std::string& /*key*/,
                                                                controller::Pass& /*pass*/) {
  std::shared_ptr<const select::CatalogList> before = holder_.Get();
  std::vector<select::Catalog> catalogs;
  StringSet digests;
  for (const kube::ObjectPtr& object : catalogs_.All()) {
    const json::Value fields = controller::FieldsOf(*object);
    if (object->deleted || json::Text(fields, "spec.availabilityMode") == "Unavailable") continue;
    catalogs.push_back(Load(*object, fields, FindCatalog(before.get(), object->name), digests));
  }
  holder_.Set(std::move(catalogs));
  const std::shared_ptr<const select::CatalogList> after = holder_.Get();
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
