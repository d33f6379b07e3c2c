#include "services/resolver/rollout/field_diff.h"

#include <map>

#include <absl/strings/ascii.h>

#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {
namespace {

void DropBookkeeping(json::Value& object) {
  if (object.is_null()) return;
  json::Edit(object).erase("status");
  json::Object& metadata = json::Edit(object, "metadata");
  for (const char* field : {"managedFields", "resourceVersion", "generation", "creationTimestamp", "uid"})
    metadata.erase(field);
  for (const char* key : {kRevisionAnnotation, kContentHashAnnotation, kReleasedAnnotation,
                          kPackageAnnotation, kVersionAnnotation})
    json::Edit(object, "metadata.annotations").erase(key);
  // A Deployment that was taken over has the first two as labels.
  for (const char* key : {kRevisionAnnotation, kContentHashAnnotation, kOwnerKindLabel, kOwnerNameLabel,
                          kOwnerUidLabel, kManagedByLabel})
    json::Edit(object, "metadata.labels").erase(key);
}

// A key or name, quoted if it could be mistaken for more of the path.
std::string Word(std::string_view text) {
  const bool is_plain = !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_';
  });
  return is_plain ? std::string(text) : Quote(text);
}

std::vector<std::string_view> NamesOf(const json::Array& items) {
  std::vector<std::string_view> names;
  for (const json::Value& item : items) names.push_back(json::Text(item, "name"));
  return names;
}

// Whether names tell the items apart, and those in both lists keep their order, which may matter.
bool CanMatchByName(const json::Array& before, const json::Array& after) {
  std::vector<std::string_view> old_names = NamesOf(before);
  std::vector<std::string_view> new_names = NamesOf(after);
  const StringSet old_set(old_names.begin(), old_names.end());
  const StringSet new_set(new_names.begin(), new_names.end());
  if (old_set.size() != before.size() || new_set.size() != after.size() || old_set.contains("") ||
      new_set.contains(""))
    return false;
  std::erase_if(old_names, [&](std::string_view name) { return !new_set.contains(name); });
  std::erase_if(new_names, [&](std::string_view name) { return !old_set.contains(name); });
  return old_names == new_names;
}

class Differ {
 public:
  explicit Differ(bool is_secret) : is_secret_(is_secret) {}

  // Null stands for an absent field.
  void Compare(const std::string& path, const json::Value* before, const json::Value* after) {
    if (before != nullptr && after != nullptr && *before == *after) return;
    std::map<std::string, std::pair<const json::Value*, const json::Value*>> parts;
    const bool has_both = before != nullptr && after != nullptr;
    if (has_both && before->is_object() && after->is_object()) {
      const auto step = [&](std::string_view key) {
        const std::string word = Word(key);
        return word != key ? fmt::format("[{}]", word) : fmt::format("{}{}", path.empty() ? "" : ".", word);
      };
      for (const auto& member : before->get_object()) parts[step(member.key())].first = &member.value();
      for (const auto& member : after->get_object()) parts[step(member.key())].second = &member.value();
    } else if (has_both && before->is_array() && after->is_array() &&
               CanMatchByName(before->get_array(), after->get_array())) {
      const auto step = [](const json::Value& item) {
        return fmt::format("[name={}]", Word(json::Text(item, "name")));
      };
      for (const json::Value& item : before->get_array()) parts[step(item)].first = &item;
      for (const json::Value& item : after->get_array()) parts[step(item)].second = &item;
    } else if (has_both && before->is_array() && after->is_array() &&
               before->get_array().size() == after->get_array().size()) {
      for (size_t i = 0; i < before->get_array().size(); ++i)
        Compare(fmt::format("{}[{}]", path, i), &before->get_array()[i], &after->get_array()[i]);
    } else {
      changes.push_back({path, Shown(before), Shown(after)});
    }
    for (const auto& [step, sides] : parts) Compare(path + step, sides.first, sides.second);
  }

  std::vector<FieldChange> changes;

 private:
  // Even a Secret's annotations can hold its data.
  std::string Shown(const json::Value* value) const {
    if (value == nullptr) return "";
    return is_secret_ ? R"json("(hidden)")json" : json::Serialize(*value);
  }

  const bool is_secret_;
};

}  // namespace

std::vector<FieldChange> DiffObjects(json::Value before, json::Value after) {
  DropBookkeeping(before);
  DropBookkeeping(after);
  Differ differ(RefOf(after).gvk == kube::kSecretKind);
  differ.Compare("", before.is_null() ? nullptr : &before, &after);
  return std::move(differ.changes);
}

}  // namespace chandler::rollout
