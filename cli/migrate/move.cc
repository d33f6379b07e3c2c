#include "cli/migrate/move.h"

#include <algorithm>

#include "cli/migrate/olm_v0.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/select/catalogs.h"

namespace chandler::migrate {
namespace {

constexpr std::pair<const char*, std::vector<kube::Ref> Move::*> kObjectLists[] = {
    {"adopted", &Move::adopted},
    {"kept", &Move::kept},
    {"discarded", &Move::discarded},
    {"reissued", &Move::reissued},
    {"webhooks", &Move::webhooks}};

constexpr char kSource[] = "spec.source.catalog";

std::string OriginText(const json::Value& extension, std::string_view path) {
  return std::string(
      json::Text(json::Parse(AnnotationOf(extension, kOriginAnnotation)).value_or(nullptr), path));
}

// Sets what the extension follows; a null removes the field.
void Follow(json::Value& extension, const json::Value& version, const json::Value& channels) {
  json::Object& source = json::Edit(extension, kSource);
  for (const auto& [field, value] : {std::pair{"version", &version}, {"channels", &channels}}) {
    source.erase(field);
    if (!value->is_null()) source[field] = *value;
  }
}

}  // namespace

std::string Move::name() const { return NameOf(extension); }
std::string Move::ns() const { return std::string(json::Text(extension, "spec.namespace")); }
std::string Move::package() const {
  return std::string(json::Text(json::At(extension, kSource), "packageName"));
}
std::string Move::catalog() const {
  return std::string(Lookup(json::TextMembers(json::At(extension, kSource), "selector.matchLabels"),
                            select::kCatalogNameLabel));
}
std::string Move::csv() const { return OriginText(extension, "csv"); }
std::string Move::subscription() const { return OriginText(extension, "subscription.metadata.name"); }

json::Value Move::PinnedExtension() const {
  json::Object record = {{"version", version},
                         {"watched", watched},
                         {"needs", json::ToArray(needs)},
                         {"trust", json::ToObject(trust)},
                         {"condition", condition}};
  record["channels"] = json::At(json::At(extension, kSource), "channels");
  for (const auto& [key, list] : kObjectLists)
    record[key] = json::Items(json::Parse(rollout::WriteInventory({this->*list})).value()).front();
  json::Value pinned = extension;
  // The channel may no longer hold the installed version.
  Follow(pinned, json::Value(version), nullptr);
  json::Edit(pinned, "metadata.annotations")[kMoveAnnotation] = json::Serialize(record);
  return pinned;
}

json::Value Move::UnpinningPatch() const {
  json::Value patch;
  json::Edit(patch, "metadata.annotations")[kMoveAnnotation] = nullptr;
  for (const char* field : {"version", "channels"})
    json::Edit(patch, kSource)[field] = json::At(json::At(extension, kSource), field);
  return patch;
}

absl::StatusOr<Move> Move::Of(const json::Value& stored) {
  Move move = {.is_resumed = true};
  for (const char* field : {"apiVersion", "kind"})
    json::Edit(move.extension)[field] = json::At(stored, field);
  json::Edit(move.extension, "metadata")["name"] = NameOf(stored);
  json::Object annotations = json::Members(stored, "metadata.annotations");
  annotations.erase(kMoveAnnotation);
  json::Edit(move.extension, "metadata")["annotations"] = std::move(annotations);
  json::Edit(move.extension)["spec"] = json::At(stored, "spec");
  const std::string_view text = AnnotationOf(stored, kMoveAnnotation);
  if (text.empty()) return move;

  absl::Status malformed =
      absl::FailedPreconditionError(fmt::format("the annotation {} or {} of ClusterExtension {} is malformed",
                                                kMoveAnnotation, kOriginAnnotation, move.name()));
  const json::Value record = json::Parse(text).value_or(nullptr);
  move.version = json::Text(record, "version");
  if (move.version.empty() || move.csv().empty()) return malformed;
  move.watched = json::Text(record, "watched");
  move.needs = json::Texts(record, "needs");
  move.trust = json::TextMembers(record, "trust");
  move.condition = json::At(record, "condition");
  for (const auto& [key, list] : kObjectLists) {
    const absl::StatusOr<rollout::Inventory> read =
        rollout::ReadInventory("[" + json::Serialize(json::At(record, key)) + "]");
    if (!read.ok()) return malformed;
    move.*list = read->front();
  }
  const json::Value& channels = json::At(record, "channels");
  Follow(move.extension, channels.is_null() ? json::Value(move.version) : json::Value(), channels);
  return move;
}

void PutDependenciesFirst(std::vector<Move>& moves) {
  StringSet waiting;
  for (const Move& move : moves) waiting.insert(move.package());
  const auto is_free = [&](const Move& move) {
    return std::ranges::none_of(move.needs, [&](const std::string& need) { return waiting.contains(need); });
  };
  for (auto next = moves.begin(); next != moves.end(); ++next) {
    if (const auto free = std::find_if(next, moves.end(), is_free); free != moves.end())
      std::rotate(next, free, free + 1);
    waiting.erase(next->package());
  }
}

}  // namespace chandler::migrate
