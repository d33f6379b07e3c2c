#include "services/resolver/controllers/catalog_status.h"

#include "libs/common/base/clock.h"
#include "libs/common/conditions/condition.h"

namespace chandler::controllers {
namespace {

using conditions::Truth;

json::Value WithCatalogConditions(json::Value status, int64_t generation, conditions::Condition progressing,
                                  conditions::Condition serving, absl::Time now) {
  conditions::Conditions all = conditions::FromJson(json::Items(status, "conditions"));
  std::erase_if(all, [](const auto& condition) {
    return condition.type != "Progressing" && condition.type != "Serving";
  });
  progressing.type = "Progressing";
  serving.type = "Serving";
  for (conditions::Condition* condition : {&progressing, &serving}) {
    condition->observed_generation = generation;
    conditions::Set(all, std::move(*condition), now);
  }
  json::Edit(status)["conditions"] = conditions::ToJson(all);
  return status;
}

}  // namespace

json::Value CatalogStatus(const json::Value& stored, int64_t generation, const CatalogFacts& facts,
                          absl::Time now) {
  json::Value status = stored;
  conditions::Condition progressing = {"", Truth::kTrue, "Retrying", "the catalog is loading"};
  const bool succeeded = facts.pulled && facts.pulled->ok();
  if (succeeded) {
    progressing = {"", Truth::kTrue, "Succeeded",
                   "Successfully unpacked and stored content from resolved source"};
    if (json::Text(stored, "resolvedSource.image.ref") != **facts.pulled) {
      // This is the HTTP API's Last-Modified, so new content must never have the old content's second.
      const absl::Time before =
          ParseTimestamp(json::Text(stored, "lastUnpacked")).value_or(absl::InfinitePast());
      json::Edit(status)["lastUnpacked"] = FormatTimestamp(std::max(now, before + absl::Seconds(1)));
    }
    json::Edit(status, "resolvedSource")["type"] = "Image";
    json::Edit(status, "resolvedSource.image")["ref"] = **facts.pulled;
    json::Edit(status, "urls")["base"] = facts.base_url;
  } else if (facts.pulled) {
    const bool is_terminal = absl::IsInvalidArgument(facts.pulled->status());
    progressing = {"", is_terminal ? Truth::kFalse : Truth::kTrue, is_terminal ? "Blocked" : "Retrying",
                   std::string(facts.pulled->status().message())};
  }
  conditions::Condition serving = {"", Truth::kTrue, "Available",
                                   "Serving desired content from resolved source"};
  if (json::At(status, "resolvedSource").is_null()) {
    serving = {"", Truth::kFalse, "Unavailable", "No content has been pulled yet"};
  } else if (!succeeded && !facts.unserved.empty()) {
    serving = {"", Truth::kFalse, "Unavailable", facts.unserved};
  }
  return WithCatalogConditions(std::move(status), generation, std::move(progressing), std::move(serving),
                               now);
}

json::Value UnavailableCatalogStatus(const json::Value& stored, int64_t generation, absl::Time now) {
  constexpr char kMessage[] = "Catalog availability mode is set to Unavailable";
  return WithCatalogConditions(json::Object{{"conditions", json::Items(stored, "conditions")}}, generation,
                               {"", Truth::kTrue, "Succeeded", kMessage},
                               {"", Truth::kFalse, "UserSpecifiedUnavailable", kMessage}, now);
}

json::Value DeletedCatalogStatus(const json::Value& stored, int64_t generation, absl::Time now) {
  conditions::Conditions all = conditions::FromJson(json::Items(stored, "conditions"));
  conditions::Condition serving = {"Serving", Truth::kFalse, "Unavailable", ""};
  serving.observed_generation = generation;
  conditions::Set(all, std::move(serving), now);
  return json::Object{{"conditions", conditions::ToJson(all)}};
}

}  // namespace chandler::controllers
