#include "services/status/aggregate/settings.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include "libs/common/base/dns_names.h"
#include "libs/common/base/release.h"
#include "libs/common/json/documents.h"
#include "services/status/aggregate/reasons.h"

namespace chandler::aggregate {
namespace {

Settings SettingsNamed(std::string_view name) {
  return {.name = std::string(name),
          .version = std::string(ReleaseVersion()),
          .available_message = fmt::format("{} is available", name),
          .unsupported_message = fmt::format("{} does not run on this platform", name)};
}

absl::Status Expected(std::string_view field, std::string_view what) {
  return absl::InvalidArgumentError(fmt::format("{} must be {}", field, what));
}

using Kind = boost::json::kind;

struct Field {
  std::string_view name;
  Kind kind;
};

// A misspelt or mistyped setting would otherwise silently keep its default.
absl::Status CheckFields(const json::Value& entry, std::initializer_list<Field> fields) {
  if (!entry.is_object()) return Expected("it", "a mapping");
  for (const auto& [key, value] : entry.get_object()) {
    const auto* field = std::ranges::find(fields, std::string_view(key), &Field::name);
    if (field == fields.end()) return absl::InvalidArgumentError("unknown field " + Quote(key));
    if (value.kind() != field->kind)
      return Expected(key, fmt::format("of type {}", std::string_view(to_string(field->kind))));
  }
  return absl::OkStatus();
}

absl::Status ReadDuration(const json::Value& entry, std::string_view field, absl::Duration& duration) {
  if (json::At(entry, field).is_null()) return absl::OkStatus();
  const std::string_view text = json::Text(entry, field);
  if (!absl::ParseDuration(ToAbsl(text == "never" ? "inf" : text), &duration) ||
      duration < absl::ZeroDuration()) {
    return Expected(field, R"(a duration such as "90s" or "10m", or "never")");
  }
  return absl::OkStatus();
}

absl::StatusOr<ReporterSettings> ReadReporter(const json::Value& entry) {
  ReporterSettings reporter = {.name = std::string(json::Text(entry, entry.is_string() ? "" : "name"))};
  if (!entry.is_string()) {
    RETURN_IF_ERROR(CheckFields(entry, {{"name", Kind::string},
                                        {"errorLimit", Kind::string},
                                        {"progressingLimit", Kind::string},
                                        {"silenceLimit", Kind::string}}));
    RETURN_IF_ERROR(ReadDuration(entry, "errorLimit", reporter.patience.error));
    RETURN_IF_ERROR(ReadDuration(entry, "progressingLimit", reporter.patience.progressing));
    RETURN_IF_ERROR(ReadDuration(entry, "silenceLimit", reporter.patience.silence));
  }
  if (!IsCamelCaseWord(reporter.name)) return Expected("name", "one CamelCase word");
  if (reporter.name == kInstalledOperators) return Expected("name", "one that Chandler does not use itself");
  return reporter;
}

absl::Status ReadRetiredConditions(const json::Value& entry, Settings& settings) {
  for (const json::Value& item : json::Items(entry, "retiredConditions")) {
    const std::string& type = settings.retired_conditions.emplace_back(json::Text(item));
    if (!RE2::FullMatch(type, ".+(Degraded|Upgradeable)")) {
      return Expected("retiredConditions", "types such as FooDegraded or FooUpgradeable");
    }
  }
  return absl::OkStatus();
}

absl::Status ReadRelatedObjects(const json::Value& entry, Settings& settings) {
  for (const json::Value& item : json::Items(entry, "relatedObjects")) {
    absl::Status valid = CheckFields(item, {{"group", Kind::string},
                                            {"resource", Kind::string},
                                            {"namespace", Kind::string},
                                            {"name", Kind::string}});
    if (valid.ok() && json::Text(item, "resource").empty()) valid = Expected("resource", "given");
    RETURN_IF_ERROR(Prefixed(fmt::format("relatedObjects[{}]", settings.related_objects.size()), valid));
    settings.related_objects.push_back(RelatedObjectFromJson(item));
  }
  return absl::OkStatus();
}

// Reads each item of a list whose items have unique names.
template <typename Item>
absl::StatusOr<std::vector<Item>> ReadNamedList(const json::Value& parent, std::string_view field,
                                                absl::StatusOr<Item> (*read)(const json::Value&)) {
  std::vector<Item> items;
  StringSet names;
  for (const json::Value& entry : json::Items(parent, field)) {
    absl::StatusOr<Item> item = read(entry);
    if (item.ok() && !names.insert(item->name).second) item = Expected("name", "unique");
    RETURN_IF_ERROR(Prefixed(fmt::format("{}[{}]", field, items.size()), item.status()));
    items.push_back(*std::move(item));
  }
  return items;
}

absl::StatusOr<Settings> ReadClusterOperator(const json::Value& entry) {
  RETURN_IF_ERROR(CheckFields(entry, {{"name", Kind::string},
                                      {"reporters", Kind::array},
                                      {"retiredConditions", Kind::array},
                                      {"relatedObjects", Kind::array},
                                      {"version", Kind::string},
                                      {"availableMessage", Kind::string},
                                      {"unsupportedPlatform", Kind::bool_},
                                      {"unsupportedMessage", Kind::string}}));
  Settings settings = SettingsNamed(json::Text(entry, "name"));
  if (!IsDnsSubdomain(settings.name)) {
    return Expected("name", "a DNS subdomain");
  }
  const auto read_text = [&](std::string_view field, std::string& text) {
    if (json::At(entry, field).is_string()) text = json::Text(entry, field);
  };
  read_text("version", settings.version);
  read_text("availableMessage", settings.available_message);
  read_text("unsupportedMessage", settings.unsupported_message);
  settings.unsupported_platform = json::Flag(entry, "unsupportedPlatform");
  RETURN_IF_ERROR(ReadRetiredConditions(entry, settings));
  RETURN_IF_ERROR(ReadRelatedObjects(entry, settings));
  ASSIGN_OR_RETURN(settings.reporters, ReadNamedList(entry, "reporters", &ReadReporter));
  if (settings.reporters.empty() && !settings.unsupported_platform) {
    return Expected("reporters", "a list of at least one name");
  }
  return settings;
}

}  // namespace

Settings DefaultSettings() {
  Settings settings = SettingsNamed(kDefaultClusterOperator);
  settings.reporters = {{.name = "Watcher"}, {.name = "Resolver"}};
  settings.available_message = "Chandler is available";
  return settings;
}

absl::StatusOr<Settings> AdHocSettings(std::string_view name, const std::vector<std::string>& reporters) {
  Settings settings = SettingsNamed(name.empty() ? "the operator" : name);
  settings.version.clear();
  const json::Value entry = json::Object{{"reporters", json::ToArray(reporters)}};
  ASSIGN_OR_RETURN(settings.reporters, ReadNamedList(entry, "reporters", &ReadReporter));
  return settings;
}

absl::StatusOr<std::vector<Settings>> ParseSettings(std::string_view bytes) {
  ASSIGN_OR_RETURN(const json::Value file, json::ParseDocument(bytes));
  if (!file.is_null()) RETURN_IF_ERROR(CheckFields(file, {{"clusterOperators", Kind::array}}));
  ASSIGN_OR_RETURN(std::vector<Settings> all, ReadNamedList(file, "clusterOperators", &ReadClusterOperator));
  if (std::ranges::count(all, kDefaultClusterOperator, &Settings::name) == 0)
    all.push_back(DefaultSettings());
  return all;
}

bool IsCamelCaseWord(std::string_view text) {
  return !text.empty() && text.size() <= 100 && absl::ascii_isupper(text.front()) &&
         std::ranges::all_of(text, absl::ascii_isalnum);
}

}  // namespace chandler::aggregate
