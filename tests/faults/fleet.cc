#include "tests/faults/fleet.h"

#include <absl/time/clock.h>
#include <fmt/ranges.h>

namespace chandler::test {
namespace {

constexpr size_t kWidgetsOfAMember = 3;

constexpr std::string_view kFleetCatalog = R"(
{{apiVersion: v1, kind: Namespace, metadata: {{name: {0}}}}}
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata: {{name: {0}}}
spec: {{source: {{type: Image, image: {{ref: "{1}/catalogs/{0}:latest", pollIntervalMinutes: 1}}}}}})";

constexpr std::string_view kFleetExtension = R"(
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: {{name: {0}, annotations: {{{2}}}}}
spec:
  namespace: {1}
  source: {{sourceType: Catalog, catalog: {{packageName: {0}, version: "{3}"}}}}
  config: {{configType: Inline, inline: {{deploymentConfig: {{nodeSelector: {{config: "{4}"}}}}}}}})";

// A write that failed may have landed, so the model holds only if each is repeated until it succeeds.
void Insist(const std::function<absl::Status()>& write) {
  EXPECT_TRUE(Eventually([&] {
    const absl::Status written = write();
    if (!written.ok()) absl::SleepFor(absl::Milliseconds(250));
    return IsOk(written);
  }));
}

// Every other release has an object that the next one drops.
SampleBundle FleetRelease(const std::string& package, size_t number) {
  const std::string version = fmt::format("1.{}.0", number);
  SampleBundle bundle = {
      .package = package, .version = version, .container_image = "example.invalid/operator:" + version};
  if (number % 2 == 1)
    bundle.extra_manifests = {"{apiVersion: v1, kind: ConfigMap, metadata: {name: " + package + "}}"};
  bundle.image = PushBundle(bundle);
  return bundle;
}

}  // namespace

bool Fleet::Member::IsSettled(const json::Value& extension) const {
  const auto is_current = [&](const json::Value& condition) {
    return json::Integer(condition, "observedGeneration") == json::Integer(extension, "metadata.generation");
  };
  return json::Text(extension, "status.install.bundle.version") == Wanted() &&
         ConditionOf(extension, "Installed").starts_with("True") &&
         ConditionOf(extension, "Progressing").starts_with("True Succeeded") &&
         std::ranges::all_of(json::Items(extension, "status.conditions"), is_current);
}

Fleet::Fleet(std::string prefix, size_t size) : prefix_(std::move(prefix)) {
  for (size_t i = 0; i < size; ++i) {
    const std::string name = fmt::format("{}-{}", prefix_, i);
    members_.push_back(
        {.name = name, .manual = i % 3 == 1, .has_data = i % 5 != 4, .releases = {FleetRelease(name, 0)}});
  }
  EXPECT_TRUE(Publish());
  EXPECT_OK(Apply(fmt::format(kFleetCatalog, prefix_, ClusterEnv("CHANDLER_REGISTRY"))));
  for (Member& member : members_) Install(member);
}

bool Fleet::Publish() {
  std::vector<SampleBundle> bundles;
  for (const Member& member : members_)
    bundles.insert(bundles.end(), member.releases.begin(), member.releases.end());
  try {
    PushCatalog(prefix_, bundles);
  } catch (const std::exception&) {
    return false;
  }
  unpublished_ = false;
  return true;
}

void Fleet::Install(Member& member) {
  member.present = true;
  member.approved = member.releases.size() - 1;
  member.pinned = member.manual;
  member.previous = member.rollback = std::nullopt;
  Request(member);
}

void Fleet::Request(const Member& member) {
  const std::string& approved = member.releases[member.approved].version;
  std::string annotations = fmt::format("chandler.dev/approval: {}", member.manual ? "Manual" : "Automatic");
  if (member.manual) annotations += ", chandler.dev/approved-version: " + approved;
  if (member.rollback) annotations += ", chandler.dev/rollback-to: " + member.Wanted();
  Insist([&] {
    return Apply(fmt::format(kFleetExtension, member.name, prefix_, annotations,
                             member.pinned ? approved : "1.x", member.config));
  });
}

void Fleet::Change(Dice& dice) {
  // A fixed draw for each change keeps later choices the same when a state differs between runs.
  Dice own(static_cast<uint32_t>(dice.engine()()), 0);
  // Half go to the first few, so that even in a short run one change follows on another.
  const size_t place = own.Below(own.OneIn(2) ? members_.size() : (members_.size() + 7) / 8);
  const std::string_view done = ChangeOne(members_[place], own);
  if (!done.empty()) ++changes_[std::string(done)];
  if (unpublished_) Publish();
}

std::string_view Fleet::ChangeOne(Member& member, Dice& dice) {
  const absl::StatusOr<json::Value> live = Admin().ReadJson(kube::Get(ExtensionRef(member.name)));
  if (!member.present) {
    if (!absl::IsNotFound(live.status())) return "";
    Install(member);
    return "reinstalls";
  }
  if (!live.ok()) return "";
  const bool settled = member.IsSettled(*live);
  if (settled) member.pinned = false;
  if (settled && member.has_data && member.widgets.size() < kWidgetsOfAMember) AddWidget(member);

  if (dice.OneIn(6)) {
    member.present = false;
    Insist([&] { return DeleteObject(ExtensionRef(member.name)); });
    return "uninstalls";
  }
  if (member.rollback) {
    member.previous = member.rollback = std::nullopt;
    Request(member);
    return "ends of rollbacks";
  }
  if (settled && member.previous && !dice.OneIn(3)) {
    member.rollback = member.previous;
    Request(member);
    return "rollbacks";
  }
  if (!dice.OneIn(4)) return Advance(member, settled);
  ++member.config;
  member.previous.reset();
  Request(member);
  return "changes of config";
}

std::string_view Fleet::Advance(Member& member, bool settled) {
  const size_t newest = member.releases.size() - 1;
  if (member.manual && settled && member.approved < newest) {
    member.previous = member.approved++;
    Request(member);
    return "approvals";
  }
  try {
    member.releases.push_back(FleetRelease(member.name, newest + 1));
  } catch (const std::exception&) {
    return "";
  }
  unpublished_ = true;
  if (!member.manual) member.previous = settled ? std::optional(newest) : std::nullopt;
  return "releases";
}

void Fleet::AddWidget(Member& member) {
  const kube::Ref ref = {
      {member.name + ".example.com", "v1", "Widget"}, prefix_, fmt::format("data-{}", member.widgets.size())};
  const json::Object widget = {{"apiVersion", ref.gvk.ApiVersion()},
                               {"kind", ref.gvk.kind},
                               {"metadata", json::Object{{"name", ref.name}}},
                               {"spec", json::Object{{"madeAt", member.Wanted()}}}};
  Insist([&]() -> absl::Status {
    ASSIGN_OR_RETURN(json::Value stored, Admin().ReadJson(kube::Apply(ref, json::Serialize(widget), "test")));
    member.widgets.push_back(std::move(stored));
    return absl::OkStatus();
  });
  ++changes_["custom resources"];
}

std::vector<std::string> Fleet::LostData() const {
  std::vector<std::string> lost;
  for (const Member& member : members_) {
    for (const json::Value& widget : member.widgets) {
      if (GetObject(RefOf(widget)) != widget) lost.push_back(member.name + " " + RefOf(widget).ToText());
    }
  }
  return lost;
}

testing::AssertionResult Fleet::IsConverged() {
  if (unpublished_ && !Publish()) return testing::AssertionFailure() << "cannot push the catalog";
  const std::string olm = "olm.operatorframework.io";
  const std::string rbac = "rbac.authorization.k8s.io";
  std::map<std::string, json::Value> live;  // By extension, then kind: a list of the objects.
  const auto file = [&](std::string_view owner, const json::Value& object) {
    json::Value& list = json::Edit(live[std::string(owner)])[json::Text(object, "kind")];
    (list.is_array() ? list.as_array() : list.emplace_array()).push_back(object);
  };
  for (const json::Value& extension : ListObjects({ExtensionRef("").gvk}))
    file(json::Text(extension, "metadata.name"), extension);
  for (const kube::Gvk& gvk : {kube::kCrdKind,
                               {"", "v1", "ConfigMap"},
                               {"", "v1", "ServiceAccount"},
                               {"apps", "v1", "Deployment"},
                               {rbac, "v1", "ClusterRole"},
                               {rbac, "v1", "ClusterRoleBinding"},
                               {olm, "v1", "ClusterObjectSet"}}) {
    for (const json::Value& object : ListObjects({.gvk = gvk, .label_selector = olm + "/owner-name"})) {
      if (json::Text(object, "spec.lifecycleState") == "Archived" &&
          json::At(object, "metadata.deletionTimestamp").is_null())
        continue;
      file(Lookup(json::TextMembers(object, "metadata.labels"), olm + "/owner-name"), object);
    }
  }
  std::string mismatches;
  for (const Member& member : members_) {
    if (const std::string mismatch = Mismatch(member, live[member.name]); !mismatch.empty())
      mismatches += fmt::format("\n{}: {}", member.name, mismatch);
  }
  return testing::AssertionResult(mismatches.empty()) << mismatches;
}

std::string Fleet::Mismatch(const Member& member, const json::Value& live) {
  Tally found;
  for (const auto& kind : json::Members(live))
    found[kind.key()] = static_cast<int>(json::Items(kind.value()).size());
  if (!member.present) return found.empty() ? "" : fmt::format("uninstalled, but has {}", found);

  const json::Array& extensions = json::Items(live, "ClusterExtension");
  if (extensions.empty()) return "is gone";
  if (!member.IsSettled(extensions.front()))
    return fmt::format("should be at {}: {}", member.Wanted(),
                       json::Serialize(json::At(extensions.front(), "status")));
  Tally wanted = {{"ClusterExtension", 1}, {"ClusterObjectSet", 1},   {"CustomResourceDefinition", 1},
                  {"ClusterRole", 1},      {"ClusterRoleBinding", 1}, {"ServiceAccount", 1},
                  {"Deployment", 1}};
  if (!member.WantedRelease().extra_manifests.empty()) wanted["ConfigMap"] = 1;
  if (found != wanted) return fmt::format("at {} it has {}", member.Wanted(), found);

  const json::Value& pod = json::At(json::Items(live, "Deployment").front(), "spec.template.spec");
  if (json::Text(json::Items(pod, "containers").front(), "image") == member.WantedRelease().container_image &&
      json::Text(pod, "nodeSelector.config") == std::to_string(member.config))
    return "";
  return fmt::format("should run {} with config {}: {}", member.Wanted(), member.config,
                     json::Serialize(pod));
}

}  // namespace chandler::test
