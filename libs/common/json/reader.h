#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "libs/common/json/json.h"

namespace simdjson::dom {
class element;
}  // namespace simdjson::dom

// Reads files of any size one document at a time. documents.h is the simple form.
namespace chandler::json {

// A parsed value in the reader's own buffers. An object may repeat a key: the last one counts.
using Element = simdjson::dom::element;

inline constexpr size_t kMaxDocumentBytes = size_t{64} << 20;

// Anchors, aliases and merge keys may copy this much, plus kAliasFactor times the YAML read so far.
inline constexpr size_t kAliasAllowanceBytes = size_t{8} << 20;
inline constexpr size_t kAliasFactor = 10;

struct SyntaxError {
  int64_t line = 0;  // Counts from 1.
  std::string message;
};

// Fills the buffer with up to `size` bytes and says how many; 0 ends the input.
using ByteSource = absl::FunctionRef<size_t(char* buffer, size_t size)>;

// Gets a document, valid during the call only, and the line on which it starts. False stops the reading.
using DocumentVisitor = std::function<bool(const Element& document, int64_t line)>;

// A YAML file with most of the work of reading it done. Only DocumentReader looks inside.
struct Transcript {
  struct Document {
    std::string json;
    int64_t line = 0;
  };

  std::vector<Document> documents;
  size_t alias_allowance = 0;  // What the file earned and did not spend.
};

// Input that starts with "{" is a run of JSON values, unless the first or second of them is not JSON. All
// else is YAML, by Kubernetes' rules. Memory follows the largest document, not the file. For one thread.
class DocumentReader {
 public:
  DocumentReader();
  ~DocumentReader();

  // Visits the documents in order up to the first error, leaving out empty and null ones. Files read
  // through one reader share its buffers and its allowance for aliases.
  std::optional<SyntaxError> Read(ByteSource source, const DocumentVisitor& visit);

  // The same in two steps, of which the first needs no reader and so may run on another thread. It gives
  // nullopt if the input starts as JSON, has a fault, needs other files' allowance for aliases, or comes to
  // more than `max_bytes`.
  static std::optional<Transcript> Transcribe(ByteSource source, size_t max_bytes);
  std::optional<SyntaxError> Read(Transcript transcript, const DocumentVisitor& visit);

 private:
  struct Buffers;
  class Pass;

  std::unique_ptr<Buffers> buffers_;
};

Value ToTree(const Element& element);

// Appends compact JSON with sorted keys and Escapes::kRequired, without building a tree.
void AppendSorted(const Element& element, std::string& out);

}  // namespace chandler::json
