#include "cli/migrate/olm_v0.h"

#include <algorithm>

namespace chandler::migrate {
namespace {

// "etcd" of "etcd.v0.9.4".
std::string_view Stem(std::string_view csv) { return csv.substr(0, csv.find('.')); }

// The catalog's properties, which OLM v0 copies to the CSV.
json::Array PropertiesOf(const json::Value& csv) {
  return json::Items(json::Parse(AnnotationOf(csv, olm_v0::kPropertiesAnnotation)).value_or(nullptr),
                     "properties");
}

// At any depth, since constraints nest.
bool Mentions(const json::Value& value, const std::function<bool(const json::Value&)>& is_it) {
  const auto in = [&](const json::Value& part) { return Mentions(part, is_it); };
  return is_it(value) || std::ranges::any_of(json::Items(value), in) ||
         std::ranges::any_of(json::Members(value), [&](const auto& member) { return in(member.value()); });
}

}  // namespace

std::string Describe(const kube::Ref& ref) {
  return fmt::format("{} {}{}{}", ref.gvk.kind, ref.ns, ref.ns.empty() ? "" : "/", ref.name);
}

bool IsCopy(const json::Value& csv) {
  return olm_v0::IsCopy({.ns = NamespaceOf(csv),
                         .labels = json::TextMembers(csv, "metadata.labels"),
                         .annotations = json::TextMembers(csv, "metadata.annotations")},
                        csv);
}

std::string PackageOf(const json::Value& csv, const std::vector<json::Value>& subscriptions) {
  const std::string name = NameOf(csv);
  const std::string ns = NamespaceOf(csv);
  for (const json::Value& subscription : subscriptions) {
    if (json::Text(subscription, "status.installedCSV") == name && NamespaceOf(subscription) == ns)
      return std::string(json::Text(subscription, "spec.name"));
  }
  for (const json::Value& property : PropertiesOf(csv)) {
    if (json::Text(property, "type") == "olm.package")
      return std::string(json::Text(property, "value.packageName"));
  }

  for (const auto& label : json::Members(csv, "metadata.labels")) {
    const std::string_view key = label.key();
    if (key.starts_with(olm_v0::kComponentLabelPrefix) && key.ends_with("." + ns))
      return std::string(key.substr(0, key.rfind('.')).substr(olm_v0::kComponentLabelPrefix.size()));
  }
  return std::string(Stem(name));
}

std::string NeedOf(const json::Value& dependent, const json::Value& provider, std::string_view package) {
  json::Array needs;
  for (const json::Value& property : PropertiesOf(dependent)) {
    const std::string_view type = json::Text(property, "type");
    if (type.ends_with(".required") || type == "olm.constraint") needs.push_back(property);
  }
  const json::Value declared = std::move(needs);
  if (Mentions(declared, [&](const json::Value& part) { return json::Text(part, "packageName") == package; }))
    return "its package";
  for (const json::Value& crd : json::Items(provider, "spec.customresourcedefinitions.owned")) {
    const std::string_view name = json::Text(crd, "name");
    const auto is_named = [&](const json::Value& part) { return json::Text(part, "name") == name; };
    const auto is_kind = [&](const json::Value& part) {
      return json::Text(part, "group") == name.substr(name.find('.') + 1) &&
             json::At(part, "kind") == json::At(crd, "kind");
    };
    if (Mentions(json::At(dependent, "spec.customresourcedefinitions"), is_named) ||
        Mentions(declared, is_kind))
      return fmt::format("the CRD {}", name);
  }
  return "";
}

bool IsLabelledFor(const json::Value& object, std::string_view csv, std::string_view ns,
                   std::string_view watched) {
  const std::string_view home = LabelOf(object, olm_v0::kOwnerNamespaceLabel);
  return LabelOf(object, olm_v0::kOwnerLabel) == csv &&
         LabelOf(object, olm_v0::kOwnerKindLabel) == olm_v0::kCsvKind.kind &&
         (home == ns || (!watched.empty() && home == watched));
}

bool IsV0Manager(std::string_view field_manager) {
  return field_manager == "olm" || field_manager == "catalog" || field_manager == "olm.install" ||
         field_manager == "olm-ownership-labeller" || field_manager == "olm-hash-labeller";
}

bool IsGenerated(const json::Value& object) {
  return std::ranges::any_of(json::Items(object, "metadata.managedFields"), [](const json::Value& entry) {
    const json::Object& fields = json::Members(entry, "fieldsV1");
    return IsV0Manager(json::Text(entry, "manager")) && fields.size() > fields.count("f:metadata");
  });
}

size_t VersionsIn(const json::Value& install_plan, std::string_view csv) {
  return std::ranges::count(json::Texts(install_plan, "spec.clusterServiceVersionNames"), Stem(csv), Stem);
}

bool GoesWith(const json::Value& install_plan, std::string_view csv) {
  const size_t ours = VersionsIn(install_plan, csv);
  return ours > 0 && (json::Text(install_plan, "status.phase") != "Complete" ||
                      ours == json::Items(install_plan, "spec.clusterServiceVersionNames").size());
}

}  // namespace chandler::migrate
