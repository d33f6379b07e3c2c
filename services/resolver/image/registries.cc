#include "services/resolver/image/registries.h"

#include <toml++/toml.h>

#include "libs/common/base/text.h"
#include "services/resolver/image/settings.h"

namespace chandler::image {
namespace {

// A value of the wrong type is an error: blocked = "true" must not read as false.
template <typename T>
absl::StatusOr<T> Setting(const toml::table& table, std::string_view key) {
  if (!table.contains(key)) return T();
  if (std::optional<T> value = table[key].value_exact<T>()) return *std::move(value);
  return absl::UnavailableError(
      fmt::format("line {}: {} has the wrong type", table.get(key)->source().begin.line, key));
}

absl::StatusOr<std::string> LocationSetting(const toml::table& table, std::string_view key) {
  ASSIGN_OR_RETURN(std::string text, Setting<std::string>(table, key));
  while (text.ends_with('/')) text.pop_back();
  if (text.find("://") == std::string::npos) return text;
  return absl::UnavailableError(fmt::format("{} {} must not have a scheme", key, Quote(text)));
}

absl::StatusOr<std::vector<const toml::table*>> TablesAt(const toml::table& parent, std::string_view key) {
  std::vector<const toml::table*> tables;
  if (!parent.contains(key)) return tables;
  const toml::array* list = parent[key].as_array();
  if (list == nullptr || !(list->empty() || list->is_array_of_tables())) {
    return absl::UnavailableError(fmt::format("{} must be an array of tables", key));
  }
  for (const toml::node& item : *list) tables.push_back(item.as_table());
  return tables;
}

absl::StatusOr<Registries::Place> ReadPlace(const toml::table& table) {
  Registries::Place place;
  ASSIGN_OR_RETURN(place.location, LocationSetting(table, "location"));
  ASSIGN_OR_RETURN(place.insecure, Setting<bool>(table, "insecure"));
  return place;
}

absl::StatusOr<Registries::Place> ReadMirror(const toml::table& table, bool by_digest_only) {
  ASSIGN_OR_RETURN(Registries::Place mirror, ReadPlace(table));
  ASSIGN_OR_RETURN(const std::string use, Setting<std::string>(table, "pull-from-mirror"));
  if (mirror.location.empty()) return absl::UnavailableError("a mirror has no location");
  if (!use.empty() && by_digest_only) {
    return absl::UnavailableError("mirror-by-digest-only and pull-from-mirror exclude each other");
  }
  if (!use.empty() && use != "all" && use != "digest-only" && use != "tag-only") {
    return absl::UnavailableError("pull-from-mirror must be all, digest-only or tag-only");
  }
  mirror.for_tags = !by_digest_only && use != "digest-only";
  mirror.for_digests = use != "tag-only";
  return mirror;
}

absl::StatusOr<Registries::Table> ReadTable(const toml::table& registry) {
  Registries::Table table;
  ASSIGN_OR_RETURN(table.blocked, Setting<bool>(registry, "blocked"));
  ASSIGN_OR_RETURN(const bool by_digest_only, Setting<bool>(registry, "mirror-by-digest-only"));
  ASSIGN_OR_RETURN(const auto mirrors, TablesAt(registry, "mirror"));
  for (const toml::table* mirror : mirrors) {
    ASSIGN_OR_RETURN(table.places.emplace_back(), ReadMirror(*mirror, by_digest_only));
  }
  ASSIGN_OR_RETURN(table.places.emplace_back(), ReadPlace(registry));
  return table;
}

}  // namespace

std::vector<std::string> ScopesOf(const Reference& reference) {
  std::vector<std::string> scopes = {
      (reference.digest.empty() ? reference : reference.Pinned(reference.digest)).ToString()};
  const std::string name = reference.Name();
  for (size_t end = name.size(); end != std::string::npos; end = name.rfind('/', end - 1))
    scopes.push_back(name.substr(0, end));
  const std::string host = reference.registry.substr(0, reference.registry.find(':'));
  for (size_t dot = host.find('.'); dot != std::string::npos; dot = host.find('.', dot + 1))
    scopes.push_back("*" + host.substr(dot));
  return scopes;
}

absl::StatusOr<Registries> Registries::Load(const std::filesystem::path& path) {
  Registries registries;
  if (path.empty()) return registries;
  ASSIGN_OR_RETURN(std::vector<std::filesystem::path> files, ListSettings(path.native() + ".d"));
  std::erase_if(files, [](const std::filesystem::path& file) { return file.extension() != ".conf"; });
  files.insert(files.begin(), path);
  for (const std::filesystem::path& file : files) {
    ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadSettings(file));
    if (text) RETURN_IF_ERROR(Prefixed(file.native(), registries.Add(*text)));
  }
  return registries;
}

absl::Status Registries::Add(std::string_view toml) {
  toml::table root;
  try {
    root = toml::parse(toml);
  } catch (const toml::parse_error& error) {
    return absl::UnavailableError(fmt::format("line {}: {}", error.source().begin.line, error.description()));
  }
  for (const std::string_view list : {"block", "insecure"}) {
    if (root["registries"][list]["registries"][0]) {
      return absl::UnavailableError(
          fmt::format("[registries.{}] is not supported; use [[registry]] tables", list));
    }
  }
  ASSIGN_OR_RETURN(const auto listed, TablesAt(root, "registry"));
  std::map<std::string, Table> added;
  for (const toml::table* registry : listed) {
    ASSIGN_OR_RETURN(Table table, ReadTable(*registry));
    ASSIGN_OR_RETURN(std::string prefix, LocationSetting(*registry, "prefix"));
    if (prefix.empty()) prefix = table.places.back().location;
    if (prefix.empty()) return absl::UnavailableError("a registry has neither prefix nor location");
    if (prefix.find('*') != std::string::npos &&
        (!prefix.starts_with("*.") || prefix.find_first_of("*/:@", 1) != std::string::npos)) {
      return absl::UnavailableError(
          fmt::format("the wildcard {} must have the form *.example.com", Quote(prefix)));
    }
    // Within a file the first table of a prefix counts, but no block is lost.
    added.try_emplace(prefix, table).first->second.blocked |= table.blocked;
  }
  added.merge(tables_);
  tables_ = std::move(added);
  return absl::OkStatus();
}

Registries::Match Registries::Find(const Reference& reference) const {
  for (const std::string& scope : ScopesOf(reference)) {
    const auto found = tables_.find(scope);
    if (found == tables_.end()) continue;
    return {&found->second,
            reference.ToString().substr(scope.starts_with('*') ? reference.registry.size() : scope.size())};
  }
  return {};
}

absl::StatusOr<std::vector<Source>> Registries::SourcesOf(Reference reference) const {
  if (!reference.digest.empty()) reference.tag.clear();
  const Match match = Find(reference);
  if (match.table == nullptr) return std::vector<Source>{{reference}};
  std::vector<Source> sources;
  for (const Place& place : match.table->places) {
    if (!(reference.digest.empty() ? place.for_tags : place.for_digests)) continue;
    const absl::StatusOr<Reference> moved =
        place.location.empty() ? reference : ParseReference(place.location + match.rest);
    if (!moved.ok())
      return absl::UnavailableError(fmt::format("location {}: {}", Quote(place.location), moved.status()));
    const Table* its_own = Find(*moved).table;
    // Blocking a registry leaves its mirrors in use: that is how a cluster is kept to its mirrors.
    const bool blocked = match.table->blocked && &place == &match.table->places.back();
    sources.push_back({*moved, place.insecure,
                       blocked || (its_own != nullptr && its_own != match.table && its_own->blocked)});
  }
  return sources;
}

}  // namespace chandler::image
