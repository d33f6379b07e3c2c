#include "libs/common/json/reader.h"

#include <algorithm>
#include <cstring>

#include <boost/json/stream_parser.hpp>
#include <simdjson.h>

#include "libs/common/json/yaml.h"

namespace chandler::json {

int64_t CountLines(std::string_view text) {
  int64_t lines = 0;
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++lines;
  return lines;
}

std::string TooLarge() { return fmt::format("a document is larger than {} MiB", kMaxDocumentBytes >> 20); }

std::string TooDeep() { return fmt::format("nested more than {} deep", kMaxDepth); }

struct DocumentReader::Buffers {
  static std::unique_ptr<char[]> Allocate(size_t size) {
    return std::make_unique_for_overwrite<char[]>(size + simdjson::SIMDJSON_PADDING);
  }

  Buffers() {
    // simdjson counts the document itself as a level.
    if (parser.allocate(0, kMaxDepth + 1) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  size_t window_size = size_t{128} << 10;  // Stays in the processor's cache; grows to hold one document.
  std::unique_ptr<char[]> window = Allocate(window_size);
  simdjson::dom::parser parser;
  size_t alias_allowance = kAliasAllowanceBytes;
};

// The reading of one input.
class DocumentReader::Pass {
 public:
  Pass(Buffers& buffers, ByteSource source, const DocumentVisitor& visit)
      : buffers_(buffers), source_(source), visit_(visit) {}

  std::optional<SyntaxError> Run() {
    if (!StartsAsJson()) return ReadYaml();
    std::optional<SyntaxError> error = ReadJson();
    if (!error || documents_ >= 2) return error;
    const bool meant_as_json = unread_.starts_with('{');
    std::optional<SyntaxError> yaml_error = ReadYaml();
    if (!yaml_error || !meant_as_json) return yaml_error;
    if (yaml_error->message != error->message) {
      error->message += fmt::format(" (read as YAML, line {}: {})", yaml_error->line, yaml_error->message);
    }
    return error;
  }

  std::optional<Transcript> Transcribe(size_t max_bytes) {
    Transcript transcript;
    size_t bytes = 0;
    const auto keep = [&](const std::string& text, int64_t line) {
      bytes += text.size() + sizeof(Transcript::Document) + simdjson::SIMDJSON_PADDING;
      std::string& copy = transcript.documents.emplace_back(Transcript::Document{.line = line}).json;
      copy.reserve(text.size() + simdjson::SIMDJSON_PADDING);
      copy = text;
      return bytes <= max_bytes;
    };
    if (StartsAsJson() || TranscodeRest(transcript.alias_allowance, keep) || bytes > max_bytes)
      return std::nullopt;
    return transcript;
  }

  std::optional<SyntaxError> Run(Transcript transcript) {
    buffers_.alias_allowance += transcript.alias_allowance;
    for (Transcript::Document& document : transcript.documents) {
      if (!VisitText(document.json, document.line)) break;
    }
    return text_error_;
  }

 private:
  bool StartsAsJson() {
    Refill();
    unread_ = WithoutByteOrderMark(unread_);
    return unread_.substr(LeadingSpace()).starts_with('{');
  }

  size_t LeadingSpace() const { return std::min(unread_.find_first_not_of(" \t\r\n"), unread_.size()); }

  void Skip(size_t bytes) {
    line_ += CountLines(unread_.substr(0, bytes));
    unread_.remove_prefix(bytes);
  }

  // Moves what is unread to the front of the window and fills the rest. False if there is no room.
  bool Refill() {
    std::unique_ptr<char[]> outgrown;
    if (unread_.size() > buffers_.window_size / 2 && buffers_.window_size < kMaxDocumentBytes) {
      buffers_.window_size *= 2;
      outgrown = std::exchange(buffers_.window, Buffers::Allocate(buffers_.window_size));
    }
    char* window = buffers_.window.get();
    size_t size = unread_.size();
    if (size == buffers_.window_size) return false;
    if (size > 0) std::memmove(window, unread_.data(), size);
    while (size < buffers_.window_size && !ended_) {
      const size_t count = source_(window + size, buffers_.window_size - size);
      ended_ = count == 0;
      size += count;
    }
    std::memset(window + size, ' ', simdjson::SIMDJSON_PADDING);
    unread_ = {window, size};
    return true;
  }

  void Visit(const Element& document, int64_t line) {
    ++documents_;
    if (!document.is_null()) stopped_ = !visit_(document, line);
  }

  // On an error, the value that has it is left unread.
  std::optional<SyntaxError> ReadJson() {
    bool one_by_one = false;
    while (!stopped_) {
      Skip(LeadingSpace());
      if (unread_.empty()) {
        if (ended_) break;
      } else if (one_by_one) {
        const int64_t before = documents_;
        if (std::optional<SyntaxError> error = ReadOneValue()) return error;
        if (documents_ > before) continue;
      } else if (!ReadWholeObjects() || ended_) {
        one_by_one = true;
        continue;
      }
      if (!Refill()) return SyntaxError{line_, TooLarge()};
    }
    return std::nullopt;
  }

  // Visits the objects that end within the window. False if it meets anything else.
  bool ReadWholeObjects() {
    simdjson::dom::document_stream stream;
    if (buffers_.parser.parse_many(unread_.data(), unread_.size(), unread_.size()).get(stream) != 0)
      return false;
    for (auto next = stream.begin(); next != stream.end() && !stopped_; ++next) {
      Element document;
      if ((*next).get(document) != 0 || !document.is_object()) return false;
      const std::string_view text = next.source();
      Skip(text.data() - unread_.data());
      Visit(document, line_);
      Skip(text.size());
    }
    return true;
  }

  // simdjson refuses a whole window and does not say where, so Boost.JSON finds the value's end or its
  // fault. Visits nothing if the value goes on past the window.
  std::optional<SyntaxError> ReadOneValue() {
    boost::json::parse_options options;
    options.max_depth = kMaxDepth;
    boost::json::stream_parser scanner({}, options);
    boost::json::error_code fault;
    const size_t length = scanner.write_some(unread_.data(), unread_.size(), fault);
    if (!fault && !scanner.done()) {
      if (!ended_) return std::nullopt;
      scanner.finish(fault);
    }
    if (fault) {
      const int64_t line = line_ + CountLines(Trim(unread_.substr(0, length + 1)));
      if (fault == boost::json::error::too_deep) return SyntaxError{line, TooDeep()};
      return SyntaxError{line, fmt::format("invalid JSON: {}", fault.message())};
    }
    Element document;
    const std::string_view value = unread_.substr(0, length);
    simdjson::error_code error = buffers_.parser.parse(value.data(), value.size()).get(document);
    // An integer past 64 bits, which the tree holds as a float.
    if (error == simdjson::NUMBER_ERROR)
      error = buffers_.parser.parse(Serialize(scanner.release())).get(document);
    if (error != simdjson::SUCCESS) return ToSyntaxError(error, line_);
    Visit(document, line_);
    Skip(length);
    return std::nullopt;
  }

  std::optional<SyntaxError> TranscodeRest(size_t& alias_allowance, JsonTextVisitor visit) {
    const auto rest = [&](char* buffer, size_t size) -> size_t {
      if (unread_.empty()) return ended_ ? 0 : source_(buffer, size);
      const size_t count = unread_.copy(buffer, size);
      unread_.remove_prefix(count);
      return count;
    };
    return TranscodeYaml(rest, line_, alias_allowance, visit);
  }

  // For a document that was YAML. False if the reading is to stop.
  bool VisitText(std::string& text, int64_t line) {
    text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
    Element document;
    if (const simdjson::error_code error = buffers_.parser.parse(text).get(document)) {
      text_error_ = ToSyntaxError(error, line);
      return false;
    }
    Visit(document, line);
    return !stopped_;
  }

  std::optional<SyntaxError> ReadYaml() {
    const std::optional<SyntaxError> error = TranscodeRest(
        buffers_.alias_allowance, [&](std::string& text, int64_t line) { return VisitText(text, line); });
    return error ? error : text_error_;
  }

  static SyntaxError ToSyntaxError(simdjson::error_code error, int64_t line) {
    return {line, error == simdjson::DEPTH_ERROR ? TooDeep() : simdjson::error_message(error)};
  }

  Buffers& buffers_;
  ByteSource source_;
  const DocumentVisitor& visit_;
  std::string_view unread_;  // Within the window.
  int64_t line_ = 1;         // Of the first unread byte.
  int64_t documents_ = 0;
  std::optional<SyntaxError> text_error_;  // Of VisitText.
  bool ended_ = false;
  bool stopped_ = false;
};

DocumentReader::DocumentReader() : buffers_(std::make_unique<Buffers>()) {}
DocumentReader::~DocumentReader() = default;

std::optional<SyntaxError> DocumentReader::Read(ByteSource source, const DocumentVisitor& visit) {
  return Pass(*buffers_, source, visit).Run();
}

std::optional<Transcript> DocumentReader::Transcribe(ByteSource source, size_t max_bytes) {
  Buffers buffers;
  return Pass(buffers, source, {}).Transcribe(max_bytes);
}

std::optional<SyntaxError> DocumentReader::Read(Transcript transcript, const DocumentVisitor& visit) {
  const auto nothing = [](char* /*buffer*/, size_t /*size*/) { return size_t{0}; };
  return Pass(*buffers_, nothing, visit).Run(std::move(transcript));
}

}  // namespace chandler::json
