#include "cli/output.h"

#include <ostream>

#include <google/protobuf/util/json_util.h>
#include <re2/re2.h>
#include <yaml.h>

namespace chandler::cli {
namespace {

void AppendIndented(const json::Value& value, size_t depth, std::string& out) {
  const json::Object& members = json::Members(value);
  const json::Array& items = json::Items(value);
  if (members.empty() && items.empty()) {
    out += json::Serialize(value);
    return;
  }
  out += value.is_object() ? '{' : '[';
  for (const auto& member : members) {
    out.append("\n").append(2 * (depth + 1), ' ');
    json::AppendString(member.key(), json::Escapes::kYamlSafe, out);
    out += ": ";
    AppendIndented(member.value(), depth + 1, out);
    out += ',';
  }
  for (const json::Value& item : items) {
    out.append("\n").append(2 * (depth + 1), ' ');
    AppendIndented(item, depth + 1, out);
    out += ',';
  }
  out.back() = '\n';
  out.append(2 * depth, ' ').append(value.is_object() ? "}" : "]");
}

// libyaml knows when the syntax needs quotes, but not when a reader would take plain text for another type.
yaml_scalar_style_t StyleOf(std::string_view text) {
  static const RE2 typed(
      R"((?i)|~|null|y|n|yes|no|on|off|true|false|<<|=|[-+]?(\.inf|\.nan|[._]*\d[\w.:+ -]*))");
  static const RE2 folded(R"([\x{85}\x{2028}\x{2029}])");  // YAML 1.1 takes these for line breaks.
  if (RE2::FullMatch(text, typed) || RE2::PartialMatch(text, folded)) return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  return text.find('\n') == std::string_view::npos ? YAML_ANY_SCALAR_STYLE : YAML_LITERAL_SCALAR_STYLE;
}

class YamlWriter {
 public:
  YamlWriter() {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    yaml_emitter_set_output(
        &emitter_,
        [](void* text, unsigned char* bytes, size_t size) {
          static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
          return 1;
        },
        &text_);
  }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  absl::StatusOr<std::string> Write(const json::Value& value) && {
    Emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    Emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    EmitValue(value);
    Emit(yaml_document_end_event_initialize, 1);
    Emit(yaml_stream_end_event_initialize);
    if (!ok_) return absl::InternalError("the answer cannot be written as YAML; use --output json");
    return std::move(text_);
  }

 private:
  template <typename Initialize, typename... Arguments>
  void Emit(Initialize initialize, Arguments... arguments) {
    yaml_event_t event;
    ok_ = ok_ && initialize(&event, arguments...) != 0 && yaml_emitter_emit(&emitter_, &event) != 0;
  }

  void EmitScalar(std::string_view text, yaml_scalar_style_t style) {
    Emit(yaml_scalar_event_initialize, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
         static_cast<int>(text.size()), 1, 1, style);
  }

  void EmitValue(const json::Value& value) {
    if (value.is_object()) {
      Emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
      for (const auto& member : value.get_object()) {
        EmitScalar(member.key(), StyleOf(member.key()));
        EmitValue(member.value());
      }
      Emit(yaml_mapping_end_event_initialize);
    } else if (value.is_array()) {
      Emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE);
      for (const json::Value& item : value.get_array()) EmitValue(item);
      Emit(yaml_sequence_end_event_initialize);
    } else if (value.is_string()) {
      EmitScalar(json::Text(value), StyleOf(json::Text(value)));
    } else {
      EmitScalar(json::Serialize(value), YAML_PLAIN_SCALAR_STYLE);
    }
  }

  yaml_emitter_t emitter_;
  std::string text_;
  bool ok_ = true;
};

}  // namespace

absl::Status PrintData(const json::Value& value, std::string_view format, const Stream& stream) {
  std::string text;
  if (format == "yaml") {
    ASSIGN_OR_RETURN(text, YamlWriter().Write(value));
  } else {
    AppendIndented(value, 0, text);
    text += '\n';
  }
  stream.text << text;
  return absl::OkStatus();
}

absl::Status PrintList(json::Array objects, std::string_view format, const Stream& stream) {
  json::Value list = json::Object{{"apiVersion", "v1"}, {"kind", "List"}};
  json::Edit(list)["items"] = std::move(objects);
  return PrintData(list, format, stream);
}

absl::Status PrintData(const google::protobuf::Message& response, std::string_view format,
                       const Stream& stream) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  std::string text;
  if (const auto status = google::protobuf::util::MessageToJsonString(response, &text, options); !status.ok())
    return absl::InternalError(status.ToString());
  ASSIGN_OR_RETURN(json::Value value, json::Parse(text));
  json::Edit(value).stable_erase("nextPageToken");
  return PrintData(value, format, stream);
}

}  // namespace chandler::cli
