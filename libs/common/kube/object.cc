#include "libs/common/kube/object.h"

#include <algorithm>

#include <simdjson.h>

#include "libs/common/base/clock.h"
#include "libs/common/json/json.h"

namespace chandler::kube {
namespace {

// The API server takes 10,000 levels, and managedFields is as deep as the object.
constexpr size_t kMaxMetadataDepth = 10'010;

using Node = simdjson::simdjson_result<simdjson::dom::element>;

Node NodeOf(simdjson::dom::element element) { return {simdjson::dom::element(element)}; }

template <typename T>
T As(Node node) {
  T value{};
  return node.get(value) == simdjson::SUCCESS ? value : T{};
}

std::string TextOf(Node node) { return std::string(As<std::string_view>(node)); }

template <typename Container, typename Visit>
void ForEachIn(Node node, Visit visit) {
  Container container;
  if (node.get(container) != simdjson::SUCCESS) return;
  for (auto item : container) visit(item);
}

TextMap MapOf(Node node) {
  TextMap map;
  ForEachIn<simdjson::dom::object>(node, [&](simdjson::dom::key_value_pair member) {
    map.emplace_hint(map.end(), member.key, TextOf(NodeOf(member.value)));
  });
  return map;
}

// The text of `value` without white space; empty if it is missing or malformed.
std::string Compact(simdjson::simdjson_result<simdjson::ondemand::value> value) {
  std::string_view text;
  if (simdjson::to_json_string(value).get(text) != simdjson::SUCCESS) return {};
  std::string compact(text.size() + simdjson::SIMDJSON_PADDING, '\0');
  size_t size = 0;
  if (simdjson::minify(text.data(), text.size(), compact.data(), size) != simdjson::SUCCESS) return {};
  compact.resize(size);
  return compact;
}

// The members of `value` that `paths` name, as a JSON object; empty if there are none. Values are copied
// as text, since the API server stores numbers and depths that simdjson refuses to parse.
std::string Project(simdjson::simdjson_result<simdjson::ondemand::object> value,
                    const std::vector<std::string_view>& paths) {
  if (paths.empty() || value.error() != simdjson::SUCCESS) return {};
  std::string out;
  for (auto member : value.value_unsafe()) {
    std::string_view key;
    if (member.unescaped_key().get(key) != simdjson::SUCCESS) break;
    std::vector<std::string_view> beneath;
    bool whole = false;
    for (const std::string_view path : paths) {
      whole = whole || path == key;
      if (path.size() > key.size() && path.starts_with(key) && path[key.size()] == '.') {
        beneath.push_back(path.substr(key.size() + 1));
      }
    }
    if (!whole && beneath.empty()) continue;
    const std::string text = whole ? Compact(member.value()) : Project(member.value().get_object(), beneath);
    if (text.empty()) continue;
    out += out.empty() ? '{' : ',';
    json::AppendString(key, json::Escapes::kRequired, out);
    out += ':';
    out += text;
  }
  if (!out.empty()) out += '}';
  return out;
}

std::string FieldsAppliedBy(Node entries, std::string_view manager) {
  std::string fields;
  ForEachIn<simdjson::dom::array>(entries, [&](simdjson::dom::element entry) {
    simdjson::dom::element set;
    if (As<std::string_view>(entry["manager"]) == manager &&
        As<std::string_view>(entry["operation"]) == "Apply" &&
        As<std::string_view>(entry["subresource"]).empty() &&
        entry["fieldsV1"].get(set) == simdjson::SUCCESS) {
      fields = simdjson::minify(set);
    }
  });
  return fields;
}

}  // namespace

bool Object::HasFinalizer(std::string_view finalizer) const {
  return std::ranges::find(finalizers, finalizer) != finalizers.end();
}

bool Object::IsOwnedBy(std::string_view owner_uid) const {
  return std::ranges::find(owners, owner_uid, &OwnerReference::uid) != owners.end();
}

const OwnerReference* Object::Controller() const {
  const auto found = std::ranges::find_if(owners, &OwnerReference::controller);
  return found == owners.end() ? nullptr : &*found;
}

absl::StatusOr<Object> ReadObject(std::string_view json, const Projection& projection) {
  const simdjson::padded_string padded(json);
  simdjson::ondemand::parser scanner;
  simdjson::ondemand::document root;
  simdjson::dom::parser parser;
  std::string_view metadata;
  simdjson::error_code error = scanner.iterate(padded).get(root);
  if (error == simdjson::SUCCESS) error = simdjson::to_json_string(root["metadata"]).get(metadata);
  if (error == simdjson::SUCCESS) error = parser.allocate(metadata.size(), kMaxMetadataDepth);
  const Node meta =
      error == simdjson::SUCCESS ? parser.parse(metadata.data(), metadata.size(), false) : Node(error);
  if (meta.error() != simdjson::SUCCESS) {
    return absl::InternalError(
        fmt::format("the API server sent no object: {}", simdjson::error_message(meta.error())));
  }
  Object object = {
      .name = TextOf(meta["name"]),
      .ns = TextOf(meta["namespace"]),
      .uid = TextOf(meta["uid"]),
      .resource_version = TextOf(meta["resourceVersion"]),
      .generation = As<int64_t>(meta["generation"]),
      .created = ParseTimestamp(As<std::string_view>(meta["creationTimestamp"])).value_or(absl::UnixEpoch()),
      .deleted = ParseTimestamp(As<std::string_view>(meta["deletionTimestamp"])),
      .labels = MapOf(meta["labels"]),
      .annotations = MapOf(meta["annotations"])};
  ForEachIn<simdjson::dom::array>(meta["finalizers"], [&](simdjson::dom::element finalizer) {
    object.finalizers.push_back(TextOf(NodeOf(finalizer)));
  });
  ForEachIn<simdjson::dom::array>(meta["ownerReferences"], [&](simdjson::dom::element owner) {
    object.owners.push_back({TextOf(owner["apiVersion"]), TextOf(owner["kind"]), TextOf(owner["name"]),
                             TextOf(owner["uid"]), As<bool>(owner["controller"])});
  });
  root.rewind();
  object.fields = Project(root.get_object(), {projection.fields.begin(), projection.fields.end()});
  if (!projection.field_manager.empty()) {
    object.managed_fields = FieldsAppliedBy(meta["managedFields"], projection.field_manager);
  }
  return object;
}

}  // namespace chandler::kube
