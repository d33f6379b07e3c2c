#include "libs/common/json/json.h"

namespace chandler::json {
namespace {

std::string_view TakeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(0, path.find('.'));
  path.remove_prefix(std::min(path.size(), segment.size() + 1));
  return segment;
}

}  // namespace

const Value& At(const Value& root, std::string_view path) {
  static const Value missing;
  const Value* value = &root;
  while (!path.empty()) {
    const Object* object = value->if_object();
    value = object == nullptr ? nullptr : object->if_contains(TakeSegment(path));
    if (value == nullptr) return missing;
  }
  return *value;
}

std::string_view Text(const Value& root, std::string_view path) {
  const auto* text = At(root, path).if_string();
  return text == nullptr ? std::string_view("") : std::string_view(*text);
}

int64_t Integer(const Value& root, std::string_view path) {
  const int64_t* number = At(root, path).if_int64();
  return number == nullptr ? 0 : *number;
}

bool Flag(const Value& root, std::string_view path) {
  const bool* flag = At(root, path).if_bool();
  return flag != nullptr && *flag;
}

const Array& Items(const Value& root, std::string_view path) {
  static const Array none;
  const Array* items = At(root, path).if_array();
  return items == nullptr ? none : *items;
}

const Object& Members(const Value& root, std::string_view path) {
  static const Object none;
  const Object* members = At(root, path).if_object();
  return members == nullptr ? none : *members;
}

std::vector<std::string> Texts(const Value& root, std::string_view path) {
  std::vector<std::string> texts;
  for (const Value& item : Items(root, path)) texts.emplace_back(Text(item));
  return texts;
}

TextMap TextMembers(const Value& root, std::string_view path) {
  TextMap map;
  for (const auto& member : Members(root, path)) map.emplace(member.key(), Text(member.value()));
  return map;
}

Object& Edit(Value& root, std::string_view path) {
  Object& object = root.is_object() ? root.get_object() : root.emplace_object();
  if (path.empty()) return object;
  Value& child = object[TakeSegment(path)];
  return Edit(child, path);
}

Object ToObject(const TextMap& map) {
  Object object(map.size());
  for (const auto& [key, text] : map) object.emplace(key, text);
  return object;
}

Array ToArray(const std::vector<std::string>& texts) { return Array(texts.begin(), texts.end()); }

}  // namespace chandler::json
