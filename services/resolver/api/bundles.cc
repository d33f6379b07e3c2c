#include <fmt/ranges.h>

#include "libs/common/server/convert.h"
#include "services/resolver/api/answers.h"
#include "services/resolver/api/errors.h"
#include "services/resolver/api/paging.h"
#include "services/resolver/select/deprecation.h"
#include "services/resolver/select/resolve.h"
#include "services/resolver/solve/solve.h"
#include "services/resolver/version/range.h"

// The calls that choose or list bundles.
namespace chandler::api {
namespace {

using ListedBundles = absl::flat_hash_map<const catalog::Bundle*, v1::Bundle*>;

constexpr int kMaxChannels = 256;
constexpr int kMaxSolved = 10000;

// The fields that ResolveRequest, PackageRequest and ListBundlesRequest share.
template <typename Proto>
absl::StatusOr<select::Request> ToRequest(const Proto& proto) {
  if (proto.package_name().empty()) return absl::InvalidArgumentError("package_name is required");
  RETURN_IF_ERROR(CheckLength("package_name", proto.package_name(), kMaxNameBytes));
  RETURN_IF_ERROR(CheckLength("version_range", proto.version_range(), version::Range::kMaxBytes));
  RETURN_IF_ERROR(CheckLength("catalog_selector", proto.catalog_selector(), kMaxSelectorBytes));
  if (proto.channels_size() > kMaxChannels) {
    return absl::InvalidArgumentError(fmt::format("there are more than {} channels", kMaxChannels));
  }
  for (const std::string& channel : proto.channels())
    RETURN_IF_ERROR(CheckLength("a channel", channel, kMaxNameBytes));
  return select::Request{.package = proto.package_name(),
                         .range = proto.version_range(),
                         .channels = {proto.channels().begin(), proto.channels().end()},
                         .selector = selector::Selector::Parse(proto.catalog_selector())};
}

absl::StatusOr<select::Installed> ToInstalled(const v1::InstalledBundle& proto) {
  if (proto.name().empty()) return absl::InvalidArgumentError("installed.name is required");
  RETURN_IF_ERROR(CheckLength("installed.name", proto.name(), kMaxNameBytes));
  RETURN_IF_ERROR(CheckLength("installed.version", proto.version(), kMaxNameBytes));
  RETURN_IF_ERROR(CheckLength("installed.release", proto.release(), kMaxNameBytes));
  return select::Installed{proto.name(), proto.version(),
                           proto.has_release() ? std::optional(proto.release()) : std::nullopt};
}

// The fields that Bundle and SolvedBundle share.
template <typename Proto>
void Identify(const catalog::Bundle& bundle, Proto& proto) {
  proto.set_name(std::string(bundle.name));
  if (bundle.version) {
    proto.set_version(std::string(bundle.version->text));
    if (bundle.version->release) proto.set_release(std::string(*bundle.version->release));
  }
  proto.set_image(std::string(bundle.image));
}

void Describe(const select::Catalog& from, const catalog::Bundle& bundle, v1::Bundle& proto) {
  Identify(bundle, proto);
  proto.set_catalog(from.name);
  proto.set_deprecated(bundle.deprecated);
  proto.set_dependency_type(std::string(bundle.DependencyType()));
}

// Adds the entries of `package` to those of its bundles that are `listed`.
void AddEntries(const catalog::Package& package, const ListedBundles& listed) {
  for (const catalog::Channel& channel : package.channels) {
    for (const catalog::Entry& entry : channel.entries) {
      const auto bundle = listed.find(entry.bundle);
      if (bundle == listed.end()) continue;
      v1::ChannelEntry& proto = *bundle->second->add_entries();
      proto.set_channel(std::string(channel.name));
      proto.set_replaces(std::string(entry.replaces));
      for (const std::string_view skip : entry.skips) proto.add_skips(std::string(skip));
      proto.set_skip_range(std::string(entry.skip_range_text));
    }
  }
}

absl::StatusOr<solve::Question> ToQuestion(const v1::SolveRequest& proto) {
  if (proto.requests().empty()) return absl::InvalidArgumentError("requests is required");
  if (std::max(proto.requests_size(), proto.installed_size()) > kMaxSolved)
    return absl::InvalidArgumentError(
        fmt::format("there are more than {} requests or installed bundles", kMaxSolved));
  solve::Question question;
  ASSIGN_OR_RETURN(question.selector, ParseSelector(proto.catalog_selector()));
  for (const v1::PackageRequest& request : proto.requests()) {
    ASSIGN_OR_RETURN(question.requests.emplace_back(), ToRequest(request));
  }
  for (const v1::InstalledBundle& installed : proto.installed()) {
    ASSIGN_OR_RETURN(question.installed.emplace_back(), ToInstalled(installed));
  }
  return question;
}

}  // namespace

absl::Status Resolve(const select::CatalogList& catalogs, const v1::ResolveRequest& request,
                     v1::ResolveResponse& response) {
  ASSIGN_OR_RETURN(select::Request wanted, ToRequest(request));
  if (!v1::UpgradePolicy_IsValid(request.policy())) return absl::InvalidArgumentError("policy is unknown");
  if (request.policy() == v1::UPGRADE_POLICY_SELF_CERTIFIED) wanted.policy = select::Policy::kSelfCertified;
  if (request.has_installed()) {
    ASSIGN_OR_RETURN(wanted.installed, ToInstalled(request.installed()));
  }
  const select::Decision decision = select::Resolve(wanted, catalogs);
  if (decision.failure) return ToStatus(wanted, *decision.failure);
  Describe(*decision.catalog, *decision.winner(), *response.mutable_bundle());
  for (const conditions::Condition& condition :
       select::DeprecationConditions(decision.package, wanted.channels, request.installed().name())) {
    *response.add_conditions() = server::ToProto(condition);
  }
  return absl::OkStatus();
}

absl::Status Solve(const select::CatalogList& catalogs, const v1::SolveRequest& request,
                   v1::SolveResponse& response) {
  ASSIGN_OR_RETURN(const solve::Question question, ToQuestion(request));
  ASSIGN_OR_RETURN(const solve::Answer answer, solve::Solve(question, catalogs));
  if (answer.refusal) return ToStatus(answer.refusal->request, answer.refusal->failure);
  if (answer.outcome.conflict) return absl::FailedPreconditionError(solve::Explain(*answer.outcome.conflict));
  for (const solve::Pick& pick : answer.outcome.picks) {
    const solve::Option& option = pick.option;
    v1::SolvedBundle& proto = option.catalog == nullptr ? *response.add_kept() : *response.add_bundles();
    Identify(*option.bundle, proto);
    if (option.catalog != nullptr) proto.set_catalog(option.catalog->name);
    proto.set_package_name(std::string(option.bundle->package));
    proto.set_channel(std::string(option.channel));
    proto.set_requested(pick.root && *pick.root < answer.request_count);
    for (const solve::Pick::Link& link : pick.needs) {
      v1::Dependency& dependency = *proto.add_dependencies();
      dependency.set_requirement(link.requirement.ToText());
      dependency.set_provider(std::string(answer.outcome.picks[link.provider].option.bundle->package));
    }
  }
  return absl::OkStatus();
}

absl::Status ListBundles(const select::CatalogList& catalogs, const v1::ListBundlesRequest& request,
                         v1::ListBundlesResponse& response) {
  ASSIGN_OR_RETURN(const select::Request wanted, ToRequest(request));
  const std::string question = fmt::format("bundles {:?} {:?} {} {:?}", wanted.package, wanted.range,
                                           wanted.channels, request.catalog_selector());
  ASSIGN_OR_RETURN(const Page page,
                   Page::Open(catalogs, question, request.page_size(), request.page_token()));
  const select::Offers found = select::ListOffers(wanted, catalogs);
  if (found.failure) return ToStatus(wanted, *found.failure);

  // Two catalogs may share a snapshot, so a package alone does not tell them apart.
  absl::flat_hash_map<std::pair<const select::Catalog*, const catalog::Package*>, ListedBundles> listed;
  for (const select::Offer& offer : page.Of(found.offers)) {
    v1::Bundle* proto = response.add_bundles();
    Describe(*offer.catalog, *offer.bundle, *proto);
    listed[{offer.catalog, offer.package}][offer.bundle] = proto;
  }
  for (const auto& [source, bundles] : listed) AddEntries(*source.second, bundles);
  response.set_next_page_token(page.NextToken(found.offers.size()));
  for (const select::Catalog* unreadable : found.unreadable) response.add_unreachable(unreadable->name);
  return absl::OkStatus();
}

}  // namespace chandler::api
