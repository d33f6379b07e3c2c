#include "services/resolver/controllers/additions.h"

#include "services/resolver/rollout/names.h"

namespace chandler::controllers {

absl::Status AddDependencies(const mirror::Mirror& mirror, const kube::Object& dependent,
                             std::span<const solve::Addition> additions, const AdditionMaker& make,
                             controller::Events& events, controller::Pass& pass) {
  for (const solve::Addition& addition : additions) {
    const std::string package(addition.package);
    if (const kube::ObjectPtr taken = mirror.Find(package)) {
      const json::Value fields = controller::FieldsOf(*taken);
      if (json::Text(fields, "spec.packageName") == package ||
          json::Text(fields, "spec.source.catalog.packageName") == package)
        continue;
      return absl::FailedPreconditionError(
          fmt::format("cannot add package {0}, since the {1} named {0} asks for another; request it yourself",
                      Quote(package), mirror.gvk().kind));
    }
    // The APIs take no channel with capitals, though catalogs have them. The request then follows all
    // channels.
    std::string channel(addition.channel);
    if (channel.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos)
      channel.clear();
    json::Value body = make(package, channel);
    json::Edit(body).insert({{"apiVersion", mirror.gvk().ApiVersion()}, {"kind", mirror.gvk().kind}});
    json::Edit(body, "metadata")["name"] = package;
    json::Edit(body, "metadata.labels")[rollout::kAddedForLabel] = dependent.name;
    const absl::Status created =
        pass.Write(mirror, kube::Create({mirror.gvk()}, json::Serialize(body))).status();
    if (absl::IsAlreadyExists(created)) continue;
    RETURN_IF_ERROR(Prefixed("adding package " + Quote(package), created));
    events.Record({mirror.RefOf(dependent), dependent.uid, "DependencyAdded",
                   fmt::format("added {} {}", mirror.gvk().kind, package)});
  }
  return absl::OkStatus();
}

void SetNeeded(conditions::Conditions& all, std::optional<bool> is_needed, int64_t generation,
               absl::Time now) {
  constexpr char kNeeded[] = "Needed";
  if (!is_needed) {
    std::erase_if(all, [&](const conditions::Condition& condition) { return condition.type == kNeeded; });
  } else if (*is_needed) {
    conditions::Set(all,
                    {kNeeded, conditions::Truth::kTrue, "HasDependents",
                     "It was added as a dependency, and is needed.", generation},
                    now);
  } else {
    conditions::Set(all,
                    {kNeeded, conditions::Truth::kFalse, "NoDependents",
                     "It was added as a dependency, and nothing needs it any more. Deleting it keeps its "
                     "custom resources.",
                     generation},
                    now);
  }
}

}  // namespace chandler::controllers
