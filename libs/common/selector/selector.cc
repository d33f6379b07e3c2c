#include "libs/common/selector/selector.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include "libs/common/base/dns_names.h"

namespace chandler::selector {
namespace {

constexpr size_t kMaxNameBytes = 63;

bool IsName(std::string_view text) {
  return !text.empty() && text.size() <= kMaxNameBytes && absl::ascii_isalnum(text.front()) &&
         absl::ascii_isalnum(text.back()) && std::ranges::all_of(text, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
         });
}

bool IsKey(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return IsName(text);
  return IsDnsSubdomain(text.substr(0, slash)) && IsName(text.substr(slash + 1));
}

absl::Status Malformed(std::string_view what, std::string_view text, std::string_view more) {
  return absl::InvalidArgumentError(
      fmt::format("{} is not a label {}: use up to {} letters, digits, '-', '_' and '.', with a letter or "
                  "digit at each end{}",
                  Quote(text), what, kMaxNameBytes, more));
}

}  // namespace

absl::Status Selector::Add(Requirement requirement) {
  if (!IsKey(requirement.key)) {
    return Malformed("key", requirement.key, ", after an optional lower-case domain and '/'");
  }
  std::vector<std::string>& values = requirement.values;
  for (const std::string& value : values) {
    if (!value.empty() && !IsName(value)) return Malformed("value", value, "");
  }
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  requirements_.push_back(std::move(requirement));
  return absl::OkStatus();
}

bool Selector::Requirement::Holds(const TextMap& labels) const {
  const auto label = labels.find(key);
  if (label == labels.end()) return op == Operator::kNotIn || op == Operator::kDoesNotExist;
  switch (op) {
    case Operator::kIn:
    case Operator::kNotIn:
      return std::ranges::binary_search(values, label->second) == (op == Operator::kIn);
    case Operator::kGreater:
    case Operator::kLess: {
      const std::optional<int64_t> number = ParseInteger<int64_t>(label->second);
      const std::optional<int64_t> limit = ParseInteger<int64_t>(values.front());
      return number && (op == Operator::kGreater ? number > limit : number < limit);
    }
    default:
      return op == Operator::kExists;
  }
}

bool Selector::Matches(const TextMap& labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& one) { return one.Holds(labels); });
}

std::string Selector::Requirement::ToText() const {
  switch (op) {
    case Operator::kExists:
      return key;
    case Operator::kDoesNotExist:
      return "!" + key;
    case Operator::kGreater:
      return key + ">" + values.front();
    case Operator::kLess:
      return key + "<" + values.front();
    default:
      if (values.size() == 1) return key + (op == Operator::kIn ? "=" : "!=") + values.front();
      return fmt::format("{} {} ({})", key, op == Operator::kIn ? "in" : "notin", fmt::join(values, ","));
  }
}

std::string Selector::ToText() const {
  std::set<std::string> parts;
  for (const Requirement& requirement : requirements_) parts.insert(requirement.ToText());
  return fmt::format("{}", fmt::join(parts, ","));
}

}  // namespace chandler::selector
