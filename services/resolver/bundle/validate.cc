#include "services/resolver/bundle/validate.h"

#include <absl/strings/ascii.h>

#include "libs/common/base/dns_names.h"
#include "services/resolver/bundle/csv.h"
#include "services/resolver/bundle/manifests.h"

namespace chandler::bundle {
namespace {

using Lines = std::vector<std::string>;
using NameCounts = std::map<std::string_view, int>;

constexpr std::string_view kSubdomainRule =
    "a lowercase RFC 1123 subdomain must consist of at most 253 lower case alphanumeric characters, '-' or "
    "'.', and must start and end with an alphanumeric character";

// With control characters escaped, so that a name cannot forge a line.

template <typename Objects>
NameCounts CountNames(const Objects& objects, std::string_view path) {
  NameCounts counts;
  for (const json::Value& object : objects) ++counts[json::Text(object, path)];
  return counts;
}

class Validator {
 public:
  explicit Validator(const Bundle& bundle)
      : bundle_(bundle),
        deployments_(CountNames(DeploymentEntries(bundle.csv()), "name")),
        owned_crds_(CountNames(json::Items(bundle.csv(), "spec.customresourcedefinitions.owned"), "name")),
        webhooks_(Webhooks(bundle.csv())) {}

  Lines Run() && {
    CheckDeployments();
    CheckCrds();
    if (bundle_.package().empty()) Add("package name is empty");
    CheckConversionModes();
    std::vector<Webhook> sorted = webhooks_;
    std::ranges::sort(sorted, {}, [](const Webhook& w) { return std::tie(w.type, w.name, w.deployment); });
    CheckWebhookNames(sorted);
    CheckConvertedCrds(sorted);
    for (const Webhook& webhook : webhooks_) {
      if (webhook.type != kConversionWebhook) CheckRules(webhook);
    }
    CheckOtherObjects();
    return std::move(lines_);
  }

 private:
  template <typename... Arguments>
  void Add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    lines_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void CheckDeployments() {
    for (const auto& [name, count] : deployments_) {
      if (count > 1)
        Add("cluster service version contains duplicate strategy deployment spec '{}'", Escaped(name));
    }
    for (const auto& [name, count] : deployments_) {
      if (!IsDnsSubdomain(name))
        Add("invalid cluster service version strategy deployment name '{}': {}", Escaped(name),
            kSubdomainRule);
    }
  }

  void CheckCrds() {
    const NameCounts crds = CountNames(bundle_.crds(), "metadata.name");
    for (const auto& [name, count] : crds) {
      if (count > 1) Add("bundle contains duplicate custom resource definition '{}'", Escaped(name));
    }
    for (const auto& [name, count] : owned_crds_) {
      if (crds.contains(name)) continue;
      Add("cluster service definition references owned custom resource definition '{}' not found in bundle",
          Escaped(name));
    }
  }

  void CheckConversionModes() {
    const std::set<std::string_view> modes = SupportedModes(bundle_.csv());
    if (modes == std::set{kAllNamespaces}) return;
    constexpr size_t kMaxModesBytes = 200;
    const std::string listed =
        Escaped(CutAtCharacter(fmt::format("{}", fmt::join(modes, " ")), kMaxModesBytes));
    for (const Webhook& webhook : webhooks_) {
      if (webhook.type != kConversionWebhook) continue;
      Add("bundle contains conversion webhook {} and supports install modes [{}] - conversion webhooks are "
          "only supported for bundles that only support AllNamespaces install mode",
          Quote(webhook.name), listed);
    }
  }

  void CheckWebhookNames(const std::vector<Webhook>& sorted) {
    std::map<std::pair<std::string_view, std::string_view>, int> seen;
    for (const Webhook& w : sorted) {
      if (deployments_.contains(w.deployment)) continue;
      Add("webhook of type '{}' with name '{}' references non-existent deployment '{}'", Escaped(w.type),
          Escaped(w.name), Escaped(w.deployment));
    }
    for (const Webhook& w : sorted) {
      if (++seen[{w.type, w.object_name}] == 2)
        Add("duplicate webhook '{}' of type '{}'", Escaped(w.name), Escaped(w.type));
    }
    for (const Webhook& w : sorted) {
      if (IsDnsSubdomain(w.object_name) || std::exchange(seen[{w.type, w.object_name}], 0) == 0) continue;
      Add("webhook of type '{}' has invalid name '{}': {}", Escaped(w.type), Escaped(w.name), kSubdomainRule);
    }
  }

  void CheckConvertedCrds(const std::vector<Webhook>& sorted) {
    std::map<std::string_view, std::vector<std::string_view>> converters;
    for (const Webhook& webhook : sorted) {
      for (const std::string& crd : webhook.converted_crds)
        converters[crd].push_back(Shortened(webhook.name));
    }
    for (const auto& [crd, names] : converters) {
      if (names.size() == 1) continue;
      Add("conversion webhooks [{}] reference same custom resource definition '{}'",
          Escaped(fmt::format("{}", fmt::join(names, ","))), Escaped(crd));
    }
    for (const Webhook& webhook : sorted) {
      for (const std::string& crd : std::set(webhook.converted_crds.begin(), webhook.converted_crds.end())) {
        if (owned_crds_.contains(crd)) continue;
        Add("conversion webhook '{}' references custom resource definition '{}' not owned bundle",
            Escaped(Shortened(webhook.name)), Escaped(crd));
      }
    }
  }

  // A webhook that intercepts these could stop its own removal.
  void CheckRules(const Webhook& webhook) {
    constexpr std::string_view kAdmissionGroup = "admissionregistration.k8s.io";
    static const StringSet forbidden = {"*",
                                        "*/*",
                                        "mutatingwebhookconfiguration",
                                        "mutatingwebhookconfigurations",
                                        "validatingwebhookconfiguration",
                                        "validatingwebhookconfigurations"};
    const std::string start =
        fmt::format("webhook {} contains forbidden rule: admission webhook rules cannot reference",
                    Quote(Shortened(webhook.name)));
    for (const json::Value& rule : json::Items(*webhook.definition, "rules")) {
      bool resources_checked = false;
      for (const std::string& group : json::Texts(rule, "apiGroups")) {
        if (group == "*" || group == "olm.operatorframework.io") Add("{} API group {}", start, Quote(group));
        if (group != kAdmissionGroup || std::exchange(resources_checked, true)) continue;
        for (const std::string& resource : json::Texts(rule, "resources")) {
          if (forbidden.contains(absl::AsciiStrToLower(resource)))
            Add("{} resource {} for API group {}", start, Quote(resource), Quote(group));
        }
      }
    }
  }

  void CheckOtherObjects() {
    for (const json::Value& object : bundle_.other_objects()) {
      const std::string name = Quote(json::Text(object, "metadata.name"));
      const std::string kind = Quote(json::Text(object, "kind"));
      if (FindKnownKind(object) == nullptr) {
        Add("unsupported resource {} with kind {}{}", name, kind,
            HasKnownKindName(object) ? " in apiVersion " + Quote(json::Text(object, "apiVersion")) : "");
      } else if (json::Text(object, "metadata.name").empty()) {
        Add("resource with kind {} has no name", kind);
      }
    }
  }

  // For a name that one bundle can have repeated on any number of lines.
  static std::string_view Shortened(std::string_view name) { return CutAtCharacter(name, 256); }

  const Bundle& bundle_;
  const NameCounts deployments_;
  const NameCounts owned_crds_;
  const std::vector<Webhook> webhooks_;
  Lines lines_;
};

}  // namespace

absl::Status CheckSupported(const Bundle& bundle) {
  // The misspelling is OLM's, and scripts match it.
  if (!json::Items(bundle.csv(), "spec.apiservicedefinitions.owned").empty()) {
    return absl::FailedPreconditionError("unsupported bundle: apiServiceDefintions are not supported");
  }
  const std::set<std::string_view> modes = SupportedModes(bundle.csv());
  if (!modes.contains(kAllNamespaces) && !modes.contains(kSingleNamespace) &&
      !modes.contains(kOwnNamespace)) {
    return absl::FailedPreconditionError(
        "unsupported bundle: bundle must support at least one of [AllNamespaces SingleNamespace "
        "OwnNamespace] install modes");
  }
  return absl::OkStatus();
}

absl::Status Validate(const Bundle& bundle) {
  const Lines lines = Validator(bundle).Run();
  return lines.empty() ? absl::OkStatus()
                       : absl::FailedPreconditionError(fmt::format("{}", fmt::join(lines, "\n")));
}

}  // namespace chandler::bundle
