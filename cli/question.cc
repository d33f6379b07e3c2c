#include "cli/question.h"

namespace chandler::cli {
namespace {

template <typename Request>
Request AboutPackage(const Invocation& invocation) {
  Request request;
  request.set_package_name(invocation.Get(kPackage));
  request.set_version_range(invocation.Get(kRange));
  for (const std::string& channel : invocation.All(kChannel)) request.add_channels(channel);
  request.set_catalog_selector(invocation.Get(kSelector));
  return request;
}

}  // namespace

absl::StatusOr<v1::InstalledBundle> ParseInstalled(const std::string& text) {
  const size_t at = text.rfind('@');
  if (at == std::string::npos || at == 0) {
    return absl::InvalidArgumentError(
        fmt::format("--installed {} is not BUNDLE@VERSION, such as etcd.v0.9.2@0.9.2", Quote(text)));
  }
  v1::InstalledBundle installed;
  installed.set_name(text.substr(0, at));
  installed.set_version(text.substr(at + 1));
  return installed;
}

absl::StatusOr<v1::ResolveRequest> ResolveRequestOf(const Invocation& invocation) {
  auto request = AboutPackage<v1::ResolveRequest>(invocation);
  if (invocation.Get(kPolicy) == "SelfCertified") request.set_policy(v1::UPGRADE_POLICY_SELF_CERTIFIED);
  if (invocation.Has(kInstalled)) {
    ASSIGN_OR_RETURN(*request.mutable_installed(), ParseInstalled(invocation.Get(kInstalled)));
  }
  return request;
}

v1::ListBundlesRequest ListBundlesRequestOf(const Invocation& invocation) {
  return AboutPackage<v1::ListBundlesRequest>(invocation);
}

std::string FullVersion(const v1::Bundle& bundle) {
  return bundle.release().empty() ? bundle.version() : bundle.version() + "+" + bundle.release();
}

}  // namespace chandler::cli
