#include "cli/migrate_inquiry.h"

#include "cli/migrate/olm_v0.h"
#include "cli/resolver.h"
#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/inventory.h"

namespace chandler::cli::migration {
namespace {

using kube::NameOf;
using migrate::Install;

std::string CatalogSelector(std::string_view catalog) {
  return fmt::format("{}={}", select::kCatalogNameLabel, catalog);
}

// Notes an answer that says no as a refusal, and leaves any other error an error.
absl::Status Refusing(const absl::Status& status, std::vector<std::string>& refusals) {
  if (!absl::IsNotFound(status) && !absl::IsFailedPrecondition(status) && !absl::IsPermissionDenied(status))
    return status;
  refusals.emplace_back(status.message());
  return absl::OkStatus();
}

// The catalog's entry for the installed CSV.
absl::StatusOr<v1::Bundle> FindBundle(const Invocation& invocation, const Resolver& resolver,
                                      const Install& install) {
  v1::ListBundlesRequest request;
  request.set_package_name(install.package);
  request.set_catalog_selector(invocation.Get(kSelector));
  ASSIGN_OR_RETURN(const auto listed,
                   resolver.AskAll<v1::ListBundlesResponse>("ListBundles", api::ListBundles, request));
  WarnOfUnreachable(listed.unreachable(), invocation.session.err);
  std::map<std::string, v1::Bundle> found;
  for (const v1::Bundle& bundle : listed.bundles()) {
    if (bundle.name() != NameOf(install.csv)) continue;
    if (bundle.catalog() == json::Text(install.subscription, "spec.source")) return bundle;
    found.emplace(bundle.catalog(), bundle);
  }
  if (found.size() == 1) return found.begin()->second;
  if (found.empty()) {
    return absl::NotFoundError(fmt::format(
        "no ClusterCatalog has the installed bundle {}; add one that does, or upgrade under OLM v0 first",
        NameOf(install.csv)));
  }
  return absl::FailedPreconditionError(
      fmt::format("several ClusterCatalogs have {}; choose one, such as with --selector {}",
                  NameOf(install.csv), CatalogSelector(found.begin()->first)));
}

v1::ResolveRequest RequestFor(const Install& install, const migrate::Offer& offer) {
  v1::ResolveRequest request;
  request.set_package_name(install.package);
  request.set_catalog_selector(CatalogSelector(offer.catalog));
  return request;
}

// A pin names a version, of which a catalog may have several releases.
absl::Status CheckPin(const Resolver& resolver, const Install& install, const migrate::Offer& offer) {
  v1::ResolveRequest request = RequestFor(install, offer);
  request.set_version_range(offer.version);
  ASSIGN_OR_RETURN(const auto pinned, resolver.Ask<v1::ResolveResponse>("Resolve", api::Resolve, request));
  if (pinned.bundle().name() == NameOf(install.csv)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("version {} means {} in catalog {}; upgrade to it under OLM v0 first", offer.version,
                  pinned.bundle().name(), offer.catalog));
}

absl::Status FindChannel(const Resolver& resolver, const Install& install, migrate::Offer& offer) {
  if (install.subscription.is_null()) return absl::OkStatus();
  v1::ListPackagesRequest search;
  search.set_query(install.package);
  search.set_catalog_selector(CatalogSelector(offer.catalog));
  ASSIGN_OR_RETURN(const auto listed,
                   resolver.AskAll<v1::ListPackagesResponse>("ListPackages", api::ListPackages, search));
  if (listed.packages().empty()) return absl::AbortedError("the catalogs have changed; try again");
  const v1::Package& package = listed.packages(0);  // An exact name comes first.
  offer.channel = json::Text(install.subscription, "spec.channel");
  if (offer.channel.empty()) offer.channel = package.default_channel();
  if (std::ranges::count(package.channels(), offer.channel) == 0) {
    return absl::NotFoundError(fmt::format("catalog {} has no channel {} of it, only {}", offer.catalog,
                                           Quote(offer.channel), fmt::join(package.channels(), ", ")));
  }
  v1::ResolveRequest request = RequestFor(install, offer);
  request.add_channels(offer.channel);
  request.mutable_installed()->set_name(NameOf(install.csv));
  request.mutable_installed()->set_version(offer.version);
  const auto next = resolver.Ask<v1::ResolveResponse>("Resolve", api::Resolve, request);
  if (absl::IsNotFound(next.status())) {
    return absl::NotFoundError(fmt::format("channel {} neither holds {} nor upgrades from it",
                                           Quote(offer.channel), NameOf(install.csv)));
  }
  RETURN_IF_ERROR(next);
  if (next->bundle().name() != NameOf(install.csv)) offer.upgrade = next->bundle().version();
  return absl::OkStatus();
}

absl::Status RenderBundle(const Invocation& invocation, const Resolver& resolver, kube::Client& client,
                          const Install& install, migrate::Offer& offer) {
  v1::RenderRequest request = RenderRequestFor(invocation, kube::NamespaceOf(install.csv));
  request.mutable_catalog_bundle()->set_name(NameOf(install.csv));
  request.mutable_catalog_bundle()->set_catalog_selector(CatalogSelector(offer.catalog));
  if (!install.config.is_null()) request.set_config(json::Serialize(install.config));
  const auto offline = [](const auto&, const auto&, auto&) {
    return absl::InvalidArgumentError("only the cluster's resolver can say what it will install");
  };
  ASSIGN_OR_RETURN(const auto rendered, resolver.Ask<v1::RenderResponse>("Render", offline, request));
  for (const std::string& text : rendered.objects()) {
    ASSIGN_OR_RETURN(json::Value object, json::Parse(text));
    // Some bundles give their cluster-scoped objects a namespace.
    const absl::StatusOr<kube::Resource> resource = client.Discover(rollout::RefOf(object).gvk);
    if (resource.ok() && !resource->namespaced) json::Edit(object, "metadata").erase("namespace");
    offer.objects.push_back(std::move(object));
  }
  return absl::OkStatus();
}

absl::StatusOr<migrate::Offer> AskForOffer(const Invocation& invocation, const Resolver& resolver,
                                           kube::Client& client, const Install& install) {
  migrate::Offer offer;
  const absl::StatusOr<v1::Bundle> bundle = FindBundle(invocation, resolver, install);
  RETURN_IF_ERROR(Refusing(bundle.status(), offer.refusals));
  if (!bundle.ok()) return offer;
  offer.catalog = bundle->catalog();
  offer.version = bundle->version();
  rollout::Actor account(client, {kube::NamespaceOf(install.csv), install.account});
  // In this order: the rights are those for what was rendered.
  for (const absl::Status& answer :
       {CheckPin(resolver, install, offer), FindChannel(resolver, install, offer),
        RenderBundle(invocation, resolver, client, install, offer), account.CheckRights(offer.objects)})
    RETURN_IF_ERROR(Refusing(answer, offer.refusals));
  return offer;
}

// Adds the bundles of the cluster's extensions, but for those that no catalog has: Solve refuses them.
absl::Status AddInstalled(const Resolver& resolver, const migrate::Snapshot& cluster,
                          v1::SolveRequest& request) {
  for (const json::Value& extension : cluster.extensions) {
    const json::Value& installed = json::At(extension, "status.install.bundle");
    if (installed.is_null()) continue;
    v1::ListBundlesRequest search;
    search.set_package_name(std::string(json::Text(extension, "spec.source.catalog.packageName")));
    search.set_version_range(std::string(json::Text(installed, "version")));
    const auto listed = resolver.AskAll<v1::ListBundlesResponse>("ListBundles", api::ListBundles, search);
    std::vector<std::string> unknown;
    RETURN_IF_ERROR(Refusing(listed.status(), unknown));
    if (!listed.ok() ||
        std::ranges::count(listed->bundles(), json::Text(installed, "name"), &v1::Bundle::name) == 0)
      continue;
    v1::InstalledBundle& added = *request.add_installed();
    added.set_name(std::string(json::Text(installed, "name")));
    added.set_version(search.version_range());
  }
  return absl::OkStatus();
}

// An extension installs only once other extensions meet its needs.
absl::Status FindNeeds(const Resolver& resolver, const migrate::Snapshot& cluster,
                       const migrate::Survey& survey, std::vector<migrate::Offer>& offers) {
  v1::SolveRequest request;
  std::map<std::string, migrate::Offer*> moving;  // By package; null for a move that has begun.
  const auto add = [&](const std::string& package, const std::string& version, const std::string& catalog,
                       migrate::Offer* offer) {
    if (!moving.emplace(package, offer).second) return;
    v1::PackageRequest& added = *request.add_requests();
    added.set_package_name(package);
    added.set_version_range(version);
    added.set_catalog_selector(CatalogSelector(catalog));
  };
  for (size_t i = 0; i < offers.size(); ++i) {
    if (!offers[i].catalog.empty())
      add(survey.installs[i].package, offers[i].version, offers[i].catalog, &offers[i]);
  }
  if (moving.empty()) return absl::OkStatus();
  for (const migrate::Move& move : survey.resumed) add(move.package(), move.version, move.catalog(), nullptr);
  RETURN_IF_ERROR(AddInstalled(resolver, cluster, request));
  ASSIGN_OR_RETURN(const auto solved, resolver.Ask<v1::SolveResponse>("Solve", api::Solve, request));
  StringSet kept;
  for (const v1::SolvedBundle& bundle : solved.kept()) kept.insert(bundle.package_name());
  for (const v1::SolvedBundle& bundle : solved.bundles()) {
    const auto found = moving.find(bundle.package_name());
    if (found == moving.end() || found->second == nullptr) continue;
    for (const v1::Dependency& need : bundle.dependencies()) {
      if (moving.contains(need.provider())) {
        found->second->needs.push_back(need.provider());
      } else if (!kept.contains(need.provider())) {
        found->second->refusals.push_back(
            fmt::format("it needs {}, which no extension provides; move {} with it", need.requirement(),
                        need.provider()));
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<migrate::Live> ReadLive(kube::Client& client, const std::set<kube::Ref>& refs,
                                       std::vector<std::string>& refusals) {
  std::vector<kube::Call> calls;
  calls.reserve(refs.size());
  for (const kube::Ref& ref : refs) {
    const bool is_whole = ref.gvk == kube::kCrdKind || ref.gvk == operator_condition::kKind;
    calls.push_back(is_whole ? kube::Get(ref) : kube::GetMetadata(ref));
  }
  migrate::Live live;
  auto ref = refs.begin();
  for (const absl::StatusOr<std::string>& reply : client.SendAll(std::move(calls))) {
    if (reply.ok()) {
      ASSIGN_OR_RETURN(live.objects[*ref], json::Parse(*reply));
    } else if (absl::IsUnimplemented(reply.status())) {
      live.unserved.insert(ref->gvk);
    } else if (!absl::IsNotFound(reply.status())) {
      RETURN_IF_ERROR(Refusing(reply.status(), refusals));
    }
    ++ref;
  }
  return live;
}

}  // namespace

absl::StatusOr<migrate::Snapshot> ReadSnapshot(kube::Client& client) {
  migrate::Snapshot cluster;
  std::vector<std::string> refusals;
  const auto read = [&](const kube::Query& query, std::vector<json::Value>& into,
                        bool metadata_only = false) -> absl::Status {
    absl::StatusOr<std::vector<json::Value>> objects = ReadAll(client, query, metadata_only);
    // OLM v0 may have been removed, CRDs and all, before a move was finished.
    if (absl::IsUnimplemented(objects.status()) && query.gvk != migrate::kExtensionKind)
      return absl::OkStatus();
    if (!objects.ok()) return Refusing(objects.status(), refusals);
    for (json::Value& object : *objects) {
      json::Edit(object)["apiVersion"] = query.gvk.ApiVersion();
      json::Edit(object)["kind"] = query.gvk.kind;
      into.push_back(std::move(object));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(read({migrate::kExtensionKind}, cluster.extensions));
  RETURN_IF_ERROR(read({migrate::kSubscriptionKind}, cluster.subscriptions));
  RETURN_IF_ERROR(read(olm_v0::OriginalCsvs(), cluster.csvs));
  std::erase_if(cluster.csvs, migrate::IsCopy);
  RETURN_IF_ERROR(read({migrate::kGroupKind}, cluster.groups));
  RETURN_IF_ERROR(read({migrate::kInstallPlanKind}, cluster.install_plans));
  RETURN_IF_ERROR(read({migrate::kWorkloadKind, "", olm_v0::kOwnerLabel}, cluster.labelled));
  for (const kube::Gvk& gvk : migrate::kGeneratedKinds)
    RETURN_IF_ERROR(read({gvk, "", olm_v0::kOwnerLabel}, cluster.labelled, /*metadata_only=*/true));
  if (refusals.empty()) return cluster;
  return absl::FailedPreconditionError(fmt::format("{}", fmt::join(refusals, "\n")));
}

absl::StatusOr<migrate::Plan> Inquire(const Invocation& invocation, kube::Client& client,
                                      const migrate::Snapshot& cluster, migrate::Survey survey) {
  std::vector<migrate::Offer> offers;
  std::set<kube::Ref> refs;
  if (!survey.installs.empty()) {
    ASSIGN_OR_RETURN(const Resolver resolver, Resolver::Open(invocation));
    for (const Install& install : survey.installs) {
      ASSIGN_OR_RETURN(offers.emplace_back(), AskForOffer(invocation, resolver, client, install));
      std::ranges::copy(migrate::ObjectsToRead(install, offers.back()), std::inserter(refs, refs.end()));
    }
    RETURN_IF_ERROR(Refusing(FindNeeds(resolver, cluster, survey, offers), survey.findings.refusals));
  }
  ASSIGN_OR_RETURN(const migrate::Live live, ReadLive(client, refs, survey.findings.refusals));
  return migrate::MakePlan(cluster, std::move(survey), offers, live);
}

}  // namespace chandler::cli::migration
