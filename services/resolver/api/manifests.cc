#include "libs/common/base/dns_names.h"
#include "libs/common/json/documents.h"
#include "services/resolver/api/answers.h"
#include "services/resolver/api/errors.h"
#include "services/resolver/bundle/crd_upgrade.h"
#include "services/resolver/bundle/render.h"

// The calls about a bundle's content.
namespace chandler::api {
namespace {

absl::StatusOr<json::Value> ParseField(std::string_view field, std::string_view text) {
  absl::StatusOr<json::Value> value = json::ParseDocument(text);
  RETURN_IF_ERROR(Prefixed(field, value.status()));
  return value;
}

// For a fault in the bundle or its catalog, which the libraries call an invalid argument.
absl::Status BlameTheBundle(const absl::Status& status) {
  return absl::IsInvalidArgument(status) ? absl::FailedPreconditionError(status.message()) : status;
}

absl::StatusOr<std::string_view> ImageOf(const select::CatalogList& catalogs,
                                         const v1::CatalogBundle& wanted) {
  if (wanted.name().empty()) return absl::InvalidArgumentError("catalog_bundle.name is required");
  RETURN_IF_ERROR(CheckLength("catalog_bundle.name", wanted.name(), kMaxNameBytes));
  ASSIGN_OR_RETURN(const selector::Selector chosen, ParseSelector(wanted.catalog_selector()));
  const select::Catalog* best = nullptr;
  const select::Catalog* rival = nullptr;
  const select::Catalog* unloaded = nullptr;
  std::string_view image;
  for (const select::Catalog& one : catalogs.catalogs()) {
    if (!chosen.Matches(one.labels)) continue;
    if (one.snapshot == nullptr) {
      if (unloaded == nullptr || one.priority > unloaded->priority) unloaded = &one;
      continue;
    }
    for (const catalog::Package& package : one.snapshot->packages()) {
      const auto found = std::ranges::find(package.bundles, wanted.name(), &catalog::Bundle::name);
      if (found == package.bundles.end()) continue;
      if (best == nullptr || one.priority > best->priority) {
        best = &one;
        rival = nullptr;
        image = found->image;
      } else if (one.priority == best->priority && found->image != image) {
        rival = &one;
      }
    }
  }
  const std::string name = Quote(wanted.name());
  if (unloaded != nullptr && (best == nullptr || unloaded->priority >= best->priority)) {
    return absl::UnavailableError(fmt::format(
        "catalog {} has no content yet and could hold bundle {}; wait for it, or leave it out with a "
        "selector",
        Quote(unloaded->name), name));
  }
  if (best == nullptr) return absl::NotFoundError("no selected catalog has a bundle named " + name);
  if (rival == nullptr) return image;
  return absl::FailedPreconditionError(fmt::format(
      "bundle {} has different images in catalogs {} and {}, of the same priority; choose one with a "
      "selector",
      name, Quote(best->name), Quote(rival->name)));
}

absl::StatusOr<bundle::Bundle> BundleOf(const select::CatalogList& catalogs, const BundlePuller& pull,
                                        const std::stop_token& stop, const v1::RenderRequest& request) {
  if (request.has_content()) {
    const auto& files = request.content().files();
    TextMap copy;
    for (const auto& file : files) copy.emplace(file.first, file.second);
    return bundle::Bundle::FromFiles(copy);
  }
  if (!request.has_catalog_bundle())
    return absl::InvalidArgumentError("content or catalog_bundle is required");
  ASSIGN_OR_RETURN(const std::string_view image, ImageOf(catalogs, request.catalog_bundle()));
  absl::StatusOr<bundle::Bundle> pulled = pull(image, stop);
  RETURN_IF_ERROR(BlameTheBundle(pulled.status()));
  return pulled;
}

}  // namespace

absl::Status Render(const select::CatalogList& catalogs, const BundlePuller& pull,
                    const std::stop_token& stop, const v1::RenderRequest& request,
                    v1::RenderResponse& response) {
  if (!IsDnsLabel(request.install_namespace())) {
    return absl::InvalidArgumentError(
        fmt::format("the install namespace {} is not a valid namespace name",
                    Quote(CutAtCharacter(request.install_namespace(), kMaxNameBytes))));
  }
  if (!v1::CertificateProvider_IsValid(request.certificate_provider()))
    return absl::InvalidArgumentError("certificate_provider is unknown");
  const auto provider = request.certificate_provider() == v1::CERTIFICATE_PROVIDER_OPENSHIFT_SERVICE_CA
                            ? bundle::CertificateProvider::kOpenShiftServiceCa
                            : bundle::CertificateProvider::kCertManager;
  ASSIGN_OR_RETURN(const json::Value config, ParseField("config", request.config()));
  ASSIGN_OR_RETURN(const bundle::Bundle content, BundleOf(catalogs, pull, stop, request));
  const auto objects = bundle::Render(content, request.install_namespace(), config, provider);
  RETURN_IF_ERROR(BlameTheBundle(objects.status()));
  for (const json::Value& object : *objects) response.add_objects(json::Serialize(object));
  return absl::OkStatus();
}

absl::Status CheckCrd(const v1::CheckCrdRequest& request, v1::CheckCrdResponse& response) {
  ASSIGN_OR_RETURN(const json::Value live, ParseField("old_crd", request.old_crd()));
  ASSIGN_OR_RETURN(const json::Value proposed, ParseField("new_crd", request.new_crd()));
  ASSIGN_OR_RETURN(const std::vector<bundle::CrdProblem> problems, bundle::FindCrdProblems(live, proposed));
  for (const bundle::CrdProblem& problem : problems) {
    v1::CrdProblem& proto = *response.add_problems();
    proto.set_path(problem.path);
    proto.set_message(problem.message);
  }
  return absl::OkStatus();
}

}  // namespace chandler::api
