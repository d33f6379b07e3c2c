#include "services/resolver/controllers/catalog_controller.h"

#include "libs/common/conditions/condition.h"
#include "services/resolver/controllers/catalog_status.h"

namespace chandler::controllers {
namespace {

constexpr char kCatalogFinalizer[] = "olm.operatorframework.io/delete-server-cache";

}  // namespace

CatalogController::CatalogController(mirror::Mirror& catalogs, Images& images, CatalogPublisher& publisher,
                                     Options options, kube::Client& client, controller::Leader& leader)
    : catalogs_(catalogs),
      images_(images),
      publisher_(publisher),
      options_(std::move(options)),
      pulls_([this](const std::string& name) { controller_.Enqueue(name); }),
      controller_({.name = "cluster-catalog", .workers = 2, .leader = &leader}, client,
                  std::bind_front(&CatalogController::Reconcile, this)),
      subscription_(publisher.OnChange([this](const CatalogPublisher::Change& change) {
        if (change) return;
        for (const kube::ObjectPtr& catalog : catalogs_.All()) controller_.Enqueue(catalog->name);
      })) {
  controller_.Watch(catalogs, controller::ByName);
}

CatalogController::~CatalogController() { pulls_.Stop(); }

absl::StatusOr<controller::Outcome> CatalogController::Reconcile(const std::string& name,
                                                                 controller::Pass& pass) {
  const kube::ObjectPtr stored = catalogs_.Find(name);
  if (!stored) {
    pulls_.Forget(name);
    return controller::Outcome::Done();
  }
  kube::Object catalog = *stored;
  const json::Value fields = controller::FieldsOf(catalog);
  const json::Value& status = json::At(fields, "status");
  const absl::Time now = absl::Now();
  const std::shared_ptr<const select::CatalogList> list = publisher_.holder().Get();
  const select::Catalog* published = FindCatalog(list.get(), name);

  if (catalog.deleted || json::Text(fields, "spec.availabilityMode") == "Unavailable") {
    pulls_.Forget(name);
    if (published != nullptr) return controller::Outcome::Done();  // The publisher is about to withdraw it.
    if (catalog.deleted && !catalog.HasFinalizer(kCatalogFinalizer)) return controller::Outcome::Done();
    const auto withdrawn = catalog.deleted ? DeletedCatalogStatus : UnavailableCatalogStatus;
    RETURN_IF_ERROR(pass.SetStatus(catalogs_, catalog, withdrawn(status, catalog.generation, now)));
    RETURN_IF_ERROR(Mark(catalog, pass));
    return controller::Outcome::Done();
  }

  const Pulls<PulledCatalog>::State state = Pull(catalog, fields);
  RETURN_IF_ERROR(Mark(catalog, pass));
  CatalogFacts facts = {.base_url = fmt::format("{}/catalogs/{}", options_.url, name)};
  const bool is_loading = published == nullptr || published->problem == kStillLoading;
  if (!is_loading) facts.unserved = published->problem;
  if (state.result) {
    facts.pulled =
        state.result->ok() ? absl::StatusOr<std::string>((*state.result)->image) : state.result->status();
  } else {
    if (now < state.quiet_until) return controller::Outcome::At(state.quiet_until);
    // After a restart, what the status says of this generation stands until the pull says otherwise.
    const conditions::Conditions said = conditions::FromJson(json::Items(status, "conditions"));
    if (!said.empty() && said.front().observed_generation == catalog.generation)
      return controller::Outcome::Done();
  }
  const json::Value next = CatalogStatus(status, catalog.generation, facts, now);
  if (next != status && state.result && state.result->ok())
    publisher_.Anticipate(catalog, next, (*state.result)->snapshot);
  RETURN_IF_ERROR(pass.SetStatus(catalogs_, catalog, next));
  return controller::Outcome::Done();
}

Pulls<PulledCatalog>::State CatalogController::Pull(const kube::Object& catalog, const json::Value& fields) {
  const absl::StatusOr<image::Reference> reference =
      image::ParseReference(json::Text(fields, "spec.source.image.ref"));
  if (!reference.ok()) {
    pulls_.Forget(catalog.name);
    return {.result = Prefixed("source catalog content: terminal error", reference.status())};
  }
  const int64_t poll_minutes = json::Integer(fields, "spec.source.image.pollIntervalMinutes");
  // Up to a hundredth more, so that catalogs that were created together do not poll together.
  const double spread = 1 + (static_cast<double>(StringHash()(catalog.uid) % 100) / 10'000);
  const absl::Duration interval = options_.poll_minute * poll_minutes * spread;
  return pulls_.Poll(catalog.name, {.id = fmt::format("{}/{}", catalog.uid, catalog.generation),
                                    .registry = reference->registry,
                                    .refresh = poll_minutes > 0 ? interval : absl::InfiniteDuration(),
                                    .run = std::bind_front(&Images::PullCatalog, &images_, *reference),
                                    .is_final = std::bind_front(Images::IsFinal, *reference)});
}

// Gives the catalog its name label, and the finalizer for as long as it is served.
absl::Status CatalogController::Mark(kube::Object& catalog, controller::Pass& pass) const {
  const bool is_served =
      !catalog.deleted && json::Text(controller::FieldsOf(catalog, "spec.availabilityMode")) != "Unavailable";
  if (!catalog.deleted && catalog.name.size() <= kube::kMaxLabelValue &&
      Lookup(catalog.labels, select::kCatalogNameLabel) != catalog.name) {
    RETURN_IF_ERROR(pass.PatchMetadata(
        catalogs_, catalog, {{"labels", json::Object{{select::kCatalogNameLabel, catalog.name}}}}));
  }
  return pass.SetFinalizer(catalogs_, catalog, kCatalogFinalizer, is_served);
}

}  // namespace chandler::controllers
