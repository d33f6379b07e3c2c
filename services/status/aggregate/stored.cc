#include "services/status/aggregate/stored.h"

#include <algorithm>

namespace chandler::aggregate {

const conditions::Condition* Stored::Find(std::string_view reporter, std::string_view type) const {
  return conditions::Find(conditions, fmt::format("{}{}", reporter, type));
}

std::string_view Stored::OperatorVersion() const {
  const auto found = std::ranges::find(versions, kOperatorVersion, &Version::name);
  return found == versions.end() ? std::string_view() : found->version;
}

bool Stored::Holds(const Stored& part) const {
  const auto held = [&](const conditions::Condition& wanted) {
    const conditions::Condition* stored = conditions::Find(conditions, wanted.type);
    return stored != nullptr && *stored == wanted;
  };
  return std::ranges::all_of(part.conditions, held) && (part.versions.empty() || part.versions == versions) &&
         (part.related_objects.empty() || part.related_objects == related_objects);
}

conditions::Condition Stored::Stamped(conditions::Condition condition, absl::Time now) const {
  conditions::Conditions one;
  if (const conditions::Condition* old = conditions::Find(conditions, condition.type)) one.push_back(*old);
  conditions::Set(one, std::move(condition), now);
  return std::move(one.front());
}

RelatedObject RelatedObjectFromJson(const json::Value& entry) {
  return {.ns = std::string(json::Text(entry, "namespace")),
          .group = std::string(json::Text(entry, "group")),
          .resource = std::string(json::Text(entry, "resource")),
          .name = std::string(json::Text(entry, "name"))};
}

Stored StoredFromJson(const json::Value& status) {
  Stored stored = {.conditions = conditions::FromJson(json::Items(status, "conditions"))};
  for (const json::Value& entry : json::Items(status, "versions")) {
    stored.versions.push_back({.name = std::string(json::Text(entry, "name")),
                               .version = std::string(json::Text(entry, "version"))});
  }
  for (const json::Value& entry : json::Items(status, "relatedObjects")) {
    stored.related_objects.push_back(RelatedObjectFromJson(entry));
  }
  return stored;
}

json::Object ToJson(const Stored& stored) {
  json::Object status;
  status["conditions"] = conditions::ToJson(stored.conditions);
  json::Array versions;
  for (const Version& entry : stored.versions) {
    versions.emplace_back(json::Object{{"name", entry.name}, {"version", entry.version}});
  }
  if (!versions.empty()) status["versions"] = std::move(versions);
  json::Array related;
  for (const RelatedObject& object : stored.related_objects) {
    json::Object entry = {{"group", object.group}, {"resource", object.resource}, {"name", object.name}};
    if (!object.ns.empty()) entry["namespace"] = object.ns;
    related.emplace_back(std::move(entry));
  }
  if (!related.empty()) status["relatedObjects"] = std::move(related);
  return status;
}

}  // namespace chandler::aggregate
