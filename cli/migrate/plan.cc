#include "cli/migrate/plan.h"

#include <algorithm>

#include "cli/migrate/olm_v0.h"
#include "services/resolver/bundle/crd_upgrade.h"
#include "services/resolver/controllers/steering.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/select/catalogs.h"

namespace chandler::migrate {
namespace {

constexpr char kOpenShiftSecretAnnotation[] = "service.beta.openshift.io/serving-cert-secret-name";
const kube::Gvk kOpenShiftCaKind = {"operator.openshift.io", "v1", "ServiceCA"};

bool Has(const std::vector<kube::Ref>& refs, const kube::Ref& ref) {
  return std::ranges::count(refs, ref) > 0;
}

// Chandler gives these the names that OLM v0 does.
std::vector<kube::Ref> ConditionObjects(const json::Value& csv) {
  return {{operator_condition::kKind, NamespaceOf(csv), NameOf(csv)},
          {kRoleKind, NamespaceOf(csv), NameOf(csv)},
          {kRoleBindingKind, NamespaceOf(csv), NameOf(csv)}};
}

// What OLM v0 makes for each Deployment that serves webhooks, and does not always label.
std::vector<kube::Ref> ServingObjects(const json::Value& csv) {
  std::set<kube::Ref> refs;
  for (const json::Value& webhook : json::Items(csv, "spec.webhookdefinitions")) {
    const std::string service = fmt::format("{}-service", json::Text(webhook, "deploymentName"));
    for (const kube::Gvk& gvk : {kube::kSecretKind, kRoleKind, kRoleBindingKind})
      refs.insert({gvk, NamespaceOf(csv), service + "-cert"});
    refs.insert({{"", "v1", "Service"}, NamespaceOf(csv), service});
    refs.insert({kRoleBindingKind, "kube-system", service + "-auth-reader"});
  }
  return {refs.begin(), refs.end()};
}

json::Value ExtensionFor(const Install& install, const Offer& offer) {
  json::Value origin = json::Object{{"csv", NameOf(install.csv)}};
  if (!install.subscription.is_null()) {
    json::Edit(origin, "subscription") = {{"apiVersion", kSubscriptionKind.ApiVersion()},
                                          {"kind", kSubscriptionKind.kind},
                                          {"metadata", json::Object{{"name", NameOf(install.subscription)},
                                                                    {"namespace", NamespaceOf(install.csv)}}},
                                          {"spec", json::Members(install.subscription, "spec")}};
  }
  json::Value extension =
      json::Object{{"apiVersion", kExtensionKind.ApiVersion()}, {"kind", kExtensionKind.kind}};
  json::Edit(extension, "metadata")["name"] = install.extension_name;
  if (install.is_manual)
    json::Edit(extension, "metadata.annotations")[controllers::kApprovalAnnotation] =
        controllers::kManualApproval;
  json::Edit(extension, "metadata.annotations")[kOriginAnnotation] = json::Serialize(origin);
  json::Edit(extension, "spec")["namespace"] = NamespaceOf(install.csv);
  if (!install.account.empty()) json::Edit(extension, "spec.serviceAccount")["name"] = install.account;
  json::Edit(extension, "spec.source")["sourceType"] = "Catalog";
  json::Object& source = json::Edit(extension, "spec.source.catalog");
  source["packageName"] = install.package;
  if (offer.channel.empty()) {
    source["version"] = offer.version;
  } else {
    source["channels"] = json::ToArray({offer.channel});
  }
  // A Subscription is bound to one catalog, and so no other may come to supply upgrades.
  json::Edit(source["selector"], "matchLabels")[select::kCatalogNameLabel] = offer.catalog;
  if (!install.config.is_null())
    json::Edit(extension, "spec.config") = {{"configType", "Inline"}, {"inline", install.config}};
  return extension;
}

const json::Value& ItemNamed(const json::Array& items, std::string_view name) {
  static const json::Value kNone;
  const auto found =
      std::ranges::find(items, name, [](const json::Value& item) { return json::Text(item, "name"); });
  return found == items.end() ? kNone : *found;
}

// The fields of a CSV's container that the rendered one does not keep, and that `config` does not account
// for.
std::vector<std::string> LostFields(const json::Value& written, const json::Value& rendered,
                                    const json::Value& config) {
  std::vector<std::string> lost;
  for (const char* field : {"command", "args"}) {
    if (json::Items(written, field) != json::Items(rendered, field)) lost.emplace_back(field);
  }
  for (const char* field : {"resources.limits", "resources.requests"}) {
    if (json::At(config, "resources").is_null() &&
        json::Members(written, field) != json::Members(rendered, field))
      lost.emplace_back(field);
  }
  for (const json::Value& variable : json::Items(written, "env")) {
    const std::string_view name = json::Text(variable, "name");
    if (ItemNamed(json::Items(config, "env"), name).is_null() &&
        json::Text(variable, "value") != json::Text(ItemNamed(json::Items(rendered, "env"), name), "value"))
      lost.push_back(fmt::format("env {}", name));
  }
  return lost;
}

// Plans one install.
class MovePlanner {
 public:
  MovePlanner(const Snapshot& cluster, const Install& install, const Offer& offer, const Live& live,
              Findings& findings)
      : cluster_(cluster), install_(install), offer_(offer), live_(live), findings_(findings) {}

  Move Run() && {
    move_ = {.extension = ExtensionFor(install_, offer_),
             .version = offer_.version,
             .watched = install_.watched,
             .needs = offer_.needs};
    CheckApis();
    CheckEdits();
    for (const json::Value& object : offer_.objects) Adopt(object);
    AdoptCondition();
    SortTheRest();
    if (!offer_.upgrade.empty()) {
      Note(fmt::format("the upgrade to {} will {}", offer_.upgrade,
                       install_.is_manual ? "wait for approval" : "follow at once"));
    }
    return std::move(move_);
  }

 private:
  void Refuse(std::string_view text) {
    findings_.refusals.push_back(fmt::format("{}: {}", install_.package, text));
  }
  void Note(std::string_view text) {
    findings_.notes.push_back(fmt::format("{}: {}", install_.package, text));
  }

  const json::Value* Find(const kube::Ref& ref) const {
    const auto found = live_.objects.find(ref);
    return found == live_.objects.end() ? nullptr : &found->second;
  }

  void CheckApis() {
    std::set<std::string> missing;
    for (const kube::Ref& ref : ObjectsToRead(install_, offer_)) {
      if (!live_.unserved.contains(ref.gvk) || ref.gvk == operator_condition::kKind) continue;
      const bool is_provider = ref.gvk == kOpenShiftCaKind || ref.gvk.group == "cert-manager.io";
      missing.insert(
          is_provider
              ? "its webhooks need certificates, and the cluster lacks the provider; install "
                "cert-manager, or give the resolver's --cert-provider"
              : fmt::format("the cluster does not serve {} ({})", ref.gvk.kind, ref.gvk.ApiVersion()));
    }
    for (const std::string& line : missing) Refuse(line);
    const bool is_provider = std::ranges::any_of(offer_.objects, [](const json::Value& object) {
      return NameOf(object) == "certificates.cert-manager.io";
    });
    if (is_provider && std::ranges::any_of(offer_.objects, [](const json::Value& object) {
          return json::Text(object, "kind") == "Certificate";
        }))
      Refuse("it is cert-manager, and as an extension would need itself for its own webhook's certificate");
  }

  // The extension is rendered from the catalog's bundle, which may not be what the cluster's CSV holds.
  void CheckEdits() {
    for (const json::Value& declared : json::Items(install_.csv, "spec.install.spec.deployments")) {
      const std::string_view name = json::Text(declared, "name");
      const auto rendered = std::ranges::find_if(offer_.objects, [&](const json::Value& object) {
        return json::Text(object, "kind") == kWorkloadKind.kind && NameOf(object) == name;
      });
      if (rendered == offer_.objects.end()) {
        Refuse(fmt::format("its CSV has the Deployment {}, and the catalog's bundle does not", name));
        continue;
      }
      for (const json::Value& written : json::Items(declared, "spec.template.spec.containers")) {
        const std::string_view container = json::Text(written, "name");
        const json::Value& next =
            ItemNamed(json::Items(*rendered, "spec.template.spec.containers"), container);
        if (json::Text(written, "image") != json::Text(next, "image")) {
          Refuse(fmt::format("container {} of {} runs {}, and the catalog's bundle has {}", container, name,
                             Quote(json::Text(written, "image")), Quote(json::Text(next, "image"))));
        } else if (const auto lost = LostFields(written, next, json::At(install_.config, "deploymentConfig"));
                   !lost.empty()) {
          Note(fmt::format("container {} of {} will get the bundle's {}, and the CSV's differ", container,
                           name, fmt::join(lost, ", ")));
        }
      }
    }
  }

  // Who else has a claim on a live object; empty if nobody has.
  std::string RivalFor(const kube::Ref& ref, const json::Value& object) const {
    if (const std::string_view owner = LabelOf(object, rollout::kOwnerNameLabel); !owner.empty())
      return fmt::format("{} {}", LabelOf(object, rollout::kOwnerKindLabel), owner);
    const std::string_view released = AnnotationOf(object, rollout::kReleasedAnnotation);
    if (!released.empty() && released != install_.package) return fmt::format("the package {}", released);
    const json::Array& owners = json::Items(object, "metadata.ownerReferences");
    for (const json::Value& owner : owners) {
      if (json::Flag(owner, "controller") && json::Text(owner, "kind") != olm_v0::kCsvKind.kind)
        return fmt::format("{} {}", json::Text(owner, "kind"), json::Text(owner, "name"));
    }
    bool is_ours = false;
    for (const json::Value& csv : cluster_.csvs) {
      const auto is_csv = [&](const json::Value& owner) {
        return json::Text(owner, "uid") == json::Text(csv, "metadata.uid");
      };
      if (LabelOf(object, olm_v0::kOwnerLabel) != NameOf(csv) && std::ranges::none_of(owners, is_csv))
        continue;
      if (NameOf(csv) != NameOf(install_.csv)) return fmt::format("CSV {}", PlaceOf(csv));
      is_ours = true;
    }
    // A CSV needs these two kinds, but whoever applies one by hand makes them.
    is_ours |= ref.gvk == kube::kCrdKind || ref.gvk.Is("", "ServiceAccount");
    return is_ours || IsGenerated(object) || LabelOf(object, olm_v0::kManagedLabel) == "true"
               ? ""
               : "someone other than OLM v0";
  }

  void Adopt(const json::Value& rendered) {
    const kube::Ref ref = rollout::RefOf(rendered);
    if (ref.gvk.kind.ends_with("WebhookConfiguration")) {
      move_.webhooks.push_back(ref);
      move_.trust = json::TextMembers(rendered, "metadata.annotations");
    }
    if (ref.gvk.Is("cert-manager.io", "Certificate"))
      move_.kept.push_back({kube::kSecretKind, ref.ns, std::string(json::Text(rendered, "spec.secretName"))});
    if (const std::string_view secret = AnnotationOf(rendered, kOpenShiftSecretAnnotation); !secret.empty()) {
      const kube::Ref certificate = {kube::kSecretKind, ref.ns, std::string(secret)};
      if (Has(ServingObjects(install_.csv), certificate)) move_.reissued.push_back(certificate);
    }
    const json::Value* object = Find(ref);
    if (object == nullptr) return;
    move_.adopted.push_back(ref);
    if (const std::string rival = RivalFor(ref, *object); !rival.empty())
      Refuse(fmt::format("its bundle has {}, which belongs to {}", Describe(ref), rival));
    if (kube::IsBeingDeleted(*object)) Refuse(Describe(ref) + " is being deleted");
    if (ref.gvk != kube::kCrdKind) return;
    if (const absl::Status safe = bundle::CheckCrdUpgrade(*object, rendered); !safe.ok())
      Refuse(fmt::format("the cluster's CRD is not the bundle's: {}", safe));
  }

  void AdoptCondition() {
    const std::vector<kube::Ref> refs = ConditionObjects(install_.csv);
    for (const kube::Ref& ref : refs) {
      if (Has(move_.adopted, ref)) continue;
      // They are discarded only if the extension's account may not hold them.
      move_.adopted.push_back(ref);
      move_.discarded.push_back(ref);
    }
    const json::Value* condition = Find(refs.front());
    if (condition == nullptr) return;
    json::Edit(move_.condition)["uid"] = json::At(*condition, "metadata.uid");
    for (const char* field : {"conditions", "overrides"})
      json::Edit(move_.condition)[field] = json::At(json::At(*condition, "spec"), field);
  }

  void SortTheRest() {
    const auto sort = [&](const kube::Ref& ref, const json::Value& object) {
      if (Has(move_.adopted, ref) || Has(move_.kept, ref) || Has(move_.reissued, ref) ||
          Has(move_.discarded, ref))
        return;
      (IsGenerated(object) && ref.gvk != kWorkloadKind ? move_.discarded : move_.kept).push_back(ref);
    };
    for (const json::Value& object : cluster_.labelled) {
      if (IsLabelledFor(object, NameOf(install_.csv), NamespaceOf(install_.csv), install_.watched))
        sort(rollout::RefOf(object), object);
    }
    for (const kube::Ref& ref : ServingObjects(install_.csv)) {
      if (const json::Value* object = Find(ref)) sort(ref, *object);
    }
  }

  const Snapshot& cluster_;
  const Install& install_;
  const Offer& offer_;
  const Live& live_;
  Findings& findings_;
  Move move_;
};

}  // namespace

std::vector<kube::Ref> ObjectsToRead(const Install& install, const Offer& offer) {
  std::vector<kube::Ref> refs = ServingObjects(install.csv);
  refs.push_back(ConditionObjects(install.csv).front());
  for (const json::Value& object : offer.objects) {
    refs.push_back(rollout::RefOf(object));
    if (!AnnotationOf(object, kOpenShiftSecretAnnotation).empty())
      refs.push_back({kOpenShiftCaKind, "", "cluster"});
  }
  return refs;
}

Plan MakePlan(const Snapshot& cluster, Survey survey, const std::vector<Offer>& offers, const Live& live) {
  Plan plan = {std::move(survey.resumed), std::move(survey.findings)};
  std::map<kube::Ref, std::string> claims;
  for (size_t i = 0; i < offers.size(); ++i) {
    const std::string& package = survey.installs[i].package;
    for (const std::string& refusal : offers[i].refusals)
      plan.findings.refusals.push_back(fmt::format("{}: {}", package, refusal));
    if (offers[i].objects.empty()) continue;
    plan.moves.push_back(MovePlanner(cluster, survey.installs[i], offers[i], live, plan.findings).Run());
    for (const json::Value& object : offers[i].objects) {
      const auto& [ref, first] = *claims.emplace(rollout::RefOf(object), package).first;
      if (first == package) continue;
      plan.findings.refusals.push_back(
          fmt::format("{}: its bundle has {}, and so has that of {}", package, Describe(ref), first));
    }
  }
  PutDependenciesFirst(plan.moves);
  return plan;
}

}  // namespace chandler::migrate
