#include "libs/common/json/documents.h"

#include "libs/common/json/reader.h"

namespace chandler::json {

absl::StatusOr<std::vector<Value>> ParseDocuments(std::string_view bytes) {
  const auto source = [&](char* buffer, size_t size) {
    const size_t count = bytes.copy(buffer, size);
    bytes.remove_prefix(count);
    return count;
  };
  std::vector<Value> documents;
  const auto keep = [&](const Element& document, int64_t /*line*/) {
    documents.push_back(ToTree(document));
    return true;
  };
  if (const std::optional<SyntaxError> error = DocumentReader().Read(source, keep)) {
    return absl::InvalidArgumentError(fmt::format("line {}: {}", error->line, error->message));
  }
  return documents;
}

absl::StatusOr<Value> ParseDocument(std::string_view bytes) {
  ASSIGN_OR_RETURN(std::vector<Value> documents, ParseDocuments(bytes));
  if (documents.size() > 1) {
    return absl::InvalidArgumentError(fmt::format("expected one document, found {}", documents.size()));
  }
  return documents.empty() ? Value() : std::move(documents.front());
}

}  // namespace chandler::json
