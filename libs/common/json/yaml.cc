#include "libs/common/json/yaml.h"

#include <algorithm>
#include <vector>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <yaml.h>

namespace chandler::json {
namespace {

std::string_view View(const yaml_char_t* text) {
  return text == nullptr ? std::string_view() : reinterpret_cast<const char*>(text);
}

// Turns one document's events into JSON text. Repeated keys are all written, since the last one counts for
// the reader too. That also gives merge keys their meaning: the merged members are written where they stand.
class JsonWriter {
 public:
  explicit JsonWriter(size_t& alias_allowance) : alias_allowance_(alias_allowance) {}

  void StartDocument() {
    text_.clear();
    anchors_.clear();
  }

  // False, with problem() set, if the document cannot be JSON.
  bool Add(const yaml_event_t& event) {
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        return AddScalar(event);
      case YAML_ALIAS_EVENT:
        return AddAlias(View(event.data.alias.anchor));
      case YAML_MAPPING_START_EVENT:
        return Open('{', View(event.data.mapping_start.anchor));
      case YAML_SEQUENCE_START_EVENT:
        return Open('[', View(event.data.sequence_start.anchor));
      default:
        return Close();
    }
  }

  std::string& text() { return text_; }
  const std::string& problem() const { return problem_; }

 private:
  enum class Next { kItem, kMergedItem, kKey, kValue, kMergedValue };

  struct Collection {
    size_t start;
    Next next;
    std::string anchor;
    std::vector<size_t> merged_starts;  // Where each kMergedItem begins.
  };

  bool Fail(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  bool Expects(Next next) const { return !open_.empty() && open_.back().next == next; }

  bool PayForCopy(size_t bytes) {
    if (bytes > alias_allowance_) return Fail("aliases expand to too much data");
    alias_allowance_ -= bytes;
    return true;
  }

  bool AddScalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    const std::string_view value(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const std::string_view tag = View(scalar.tag);
    const bool interpreted = tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                                         : tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG ||
                                               tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
    if (value == "<<" && Expects(Next::kKey) && (interpreted || tag == "tag:yaml.org,2002:merge")) {
      open_.back().next = Next::kMergedValue;
      return true;
    }
    const size_t start = text_.size();
    if (interpreted) {
      if (!AppendPlainScalar(value, text_)) return Fail(fmt::format("JSON cannot hold the number {}", value));
    } else if (tag == "tag:yaml.org,2002:binary") {
      std::string bytes;
      if (!absl::Base64Unescape(ToAbsl(value), &bytes)) return Fail("a !!binary value is not base64");
      AppendString(bytes, Escapes::kRequired, text_);
    } else {
      AppendString(value, Escapes::kRequired, text_);
    }
    return Finish(start, View(scalar.anchor), {});
  }

  bool AddAlias(std::string_view name) {
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) return Fail(fmt::format("no anchor {} ends before here", Quote(name)));
    if (!PayForCopy(anchor->second.size())) return false;
    const size_t start = text_.size();
    text_ += anchor->second;
    return Finish(start, {}, {});
  }

  bool Open(char bracket, std::string_view anchor) {
    if (open_.size() >= kMaxDepth) return Fail(TooDeep());
    const Next list = Expects(Next::kMergedValue) ? Next::kMergedItem : Next::kItem;
    open_.push_back({text_.size(), bracket == '{' ? Next::kKey : list, std::string(anchor)});
    text_ += bracket;
    return true;
  }

  bool Close() {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    if (closed.next == Next::kMergedItem) closed.merged_starts.push_back(text_.size());
    if (text_.back() == ',') text_.pop_back();
    text_ += closed.next == Next::kKey ? '}' : ']';
    return Finish(closed.start, closed.anchor, std::move(closed.merged_starts));
  }

  // Fits the node that runs from `start` to the end of the text into its parent.
  bool Finish(size_t start, std::string_view anchor, std::vector<size_t> merged_starts) {
    if (text_.size() > kMaxDocumentBytes) return Fail(TooLarge());
    if (!anchor.empty()) {
      if (!PayForCopy(text_.size() - start)) return false;
      anchors_[anchor] = text_.substr(start);
    }
    if (open_.empty()) return true;
    Collection& parent = open_.back();
    switch (parent.next) {
      case Next::kKey:
        parent.next = Next::kValue;
        return FinishKey(start);
      case Next::kMergedValue:
        parent.next = Next::kKey;
        if (merged_starts.empty()) merged_starts = {start, text_.size() + 1};
        return Merge(start, merged_starts);
      case Next::kMergedItem:
        parent.merged_starts.push_back(start);
        break;
      case Next::kValue:
        parent.next = Next::kKey;
        break;
      case Next::kItem:
        break;
    }
    text_ += ',';
    return true;
  }

  bool FinishKey(size_t start) {
    const char first = text_[start];
    if (first == '{' || first == '[' || first == 'n') return Fail("a key cannot be null, a list or a map");
    if (first != '"') {
      text_.insert(start, 1, '"');
      text_ += '"';
    }
    text_ += ':';
    return true;
  }

  // Replaces the text from `start` with the members of the maps in it, the first map last so that it wins.
  // Each map ends one byte before the next of `starts`.
  bool Merge(size_t start, const std::vector<size_t>& starts) {
    if (!PayForCopy(text_.size() - start)) return false;
    std::string members;
    for (size_t i = starts.size() - 1; i-- > 0;) {
      if (text_[starts[i]] != '{') return Fail("<< needs a map or a list of maps");
      const size_t length = starts[i + 1] - starts[i] - 3;
      if (length > 0) members.append(text_, starts[i] + 1, length) += ',';
    }
    text_.replace(start, std::string::npos, members);
    return true;
  }

  size_t& alias_allowance_;
  std::string text_;
  std::vector<Collection> open_;
  StringMap<std::string> anchors_;
  std::string problem_;
};

// Feeds libyaml, which asks for more only when it has used up what it has.
struct YamlInput {
  ByteSource source;
  size_t& alias_allowance;
  size_t document_bytes = 0;

  // libyaml reports bytes that are not text by their offset alone, so the last piece is kept to find the
  // line.
  std::string piece;
  size_t piece_offset = 0;
  int64_t lines_before_piece = 0;

  static int Read(void* self, unsigned char* buffer, size_t size, size_t* count) {
    YamlInput& input = *static_cast<YamlInput*>(self);
    input.lines_before_piece += CountLines(input.piece);
    input.piece_offset += input.piece.size();
    char* bytes = reinterpret_cast<char*>(buffer);
    *count = input.source(bytes, size);
    input.piece.assign(bytes, *count);
    input.alias_allowance += *count * kAliasFactor;
    input.document_bytes += *count;
    return input.document_bytes <= kMaxDocumentBytes ? 1 : 0;
  }
};

SyntaxError ParserError(const yaml_parser_t& parser, const YamlInput& input, int64_t first_line) {
  if (input.document_bytes > kMaxDocumentBytes) {
    return {first_line + static_cast<int64_t>(parser.mark.line), TooLarge()};
  }
  std::string message = fmt::format("invalid YAML: {}", parser.problem ? parser.problem : "out of memory");
  if (parser.error == YAML_READER_ERROR) {
    const size_t within = std::max(parser.problem_offset, input.piece_offset) - input.piece_offset;
    return {first_line + input.lines_before_piece + CountLines(input.piece.substr(0, within)), message};
  }
  if (parser.context != nullptr) {
    message += fmt::format(" {} that starts on line {}", parser.context,
                           first_line + static_cast<int64_t>(parser.context_mark.line));
  }
  return {first_line + static_cast<int64_t>(parser.problem_mark.line), message};
}

}  // namespace

std::optional<SyntaxError> TranscodeYaml(ByteSource source, int64_t first_line, size_t& alias_allowance,
                                         JsonTextVisitor visit) {
  YamlInput input{source, alias_allowance};
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) return ParserError(parser, input, first_line);
  const absl::Cleanup free_parser = [&] { yaml_parser_delete(&parser); };
  yaml_parser_set_input(&parser, YamlInput::Read, &input);

  JsonWriter writer(alias_allowance);
  int64_t separator_line = 0;
  int64_t document_line = 0;
  while (true) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) return ParserError(parser, input, first_line);
    const absl::Cleanup free_event = [&] { yaml_event_delete(&event); };
    const int64_t line = first_line + static_cast<int64_t>(event.start_mark.line);
    switch (event.type) {
      case YAML_STREAM_START_EVENT:
        break;
      case YAML_STREAM_END_EVENT:
        return std::nullopt;
      case YAML_DOCUMENT_START_EVENT:
        writer.StartDocument();
        input.document_bytes = 0;
        separator_line = event.data.document_start.implicit != 0
                             ? 0
                             : first_line + static_cast<int64_t>(event.end_mark.line);
        break;
      case YAML_DOCUMENT_END_EVENT:
        if (!visit(writer.text(), document_line)) return std::nullopt;
        break;
      default:
        if (line == separator_line && event.start_mark.index != event.end_mark.index) {
          return SyntaxError{line, "invalid YAML: only a comment may follow --- on its line"};
        }
        if (writer.text().empty()) document_line = line;
        if (!writer.Add(event)) return SyntaxError{line, writer.problem()};
    }
  }
}

}  // namespace chandler::json
