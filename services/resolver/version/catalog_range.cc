#include "services/resolver/version/catalog_range.h"

#include <algorithm>
#include <limits>

#include <absl/strings/ascii.h>

#include "libs/common/base/text.h"

namespace chandler::version {
namespace {

constexpr uint8_t kBelow = 1;
constexpr uint8_t kSame = 2;
constexpr uint8_t kAbove = 4;

// 0 for an unknown operator.
uint8_t AcceptedBy(std::string_view op) {
  if (op == ">=") return kAbove | kSame;
  if (op == "<") return kBelow;
  if (op == ">") return kAbove;
  if (op == "<=") return kBelow | kSame;
  if (op.empty() || op == "=" || op == "==") return kSame;
  if (op == "!" || op == "!=") return kBelow | kAbove;
  return 0;
}

// Takes the text up to the next space that does not follow a comparison sign.
std::string_view TakeToken(std::string_view& rest) {
  size_t end = 0;
  for (bool after_sign = false; end < rest.size() && (rest[end] != ' ' || after_sign); ++end) {
    if (rest[end] != ' ') after_sign = rest[end] == '<' || rest[end] == '>' || rest[end] == '=';
  }
  const std::string_view token = rest.substr(0, end);
  rest.remove_prefix(std::min(rest.size(), end + 1));
  return token;
}

void ReplaceFirst(std::string& text, std::string_view from, std::string_view to) {
  if (const size_t at = text.find(from); at != std::string::npos) text.replace(at, from.size(), to);
}

}  // namespace

absl::StatusOr<CatalogRange> CatalogRange::Parse(std::string_view text) {
  CatalogRange range;
  range.bounds_.reserve(2);
  const auto end_group = [&] {
    if (range.bounds_.empty() || std::exchange(range.bounds_.back().ends_group, true)) {
      return absl::InvalidArgumentError("the range or one of its alternatives is empty");
    }
    return absl::OkStatus();
  };
  while (!text.empty()) {
    const std::string_view token = TakeToken(text);
    if (token.size() > 1) RETURN_IF_ERROR(token == "||" ? end_group() : range.AddToken(token));
  }
  RETURN_IF_ERROR(end_group());
  return range;
}

absl::Status CatalogRange::AddToken(std::string_view token) {
  const std::string_view operand(std::ranges::find_if(token, absl::ascii_isdigit), token.end());
  std::string op(Trim(token.substr(0, token.size() - operand.size())));
  std::erase(op, ' ');
  if (operand.empty()) return absl::InvalidArgumentError(fmt::format("{} holds no version", Quote(token)));
  const uint8_t accepted = AcceptedBy(op);
  if (token.find('x') != std::string_view::npos) return AddWildcard(accepted, operand);
  if (accepted == 0) return absl::InvalidArgumentError(fmt::format("{} is not an operator", Quote(op)));
  ASSIGN_OR_RETURN(const Version version, version::Parse(operand));
  Add(accepted, version);
  return absl::OkStatus();
}

// Any token with the letter x comes here, even "1.0.0-next".
absl::Status CatalogRange::AddWildcard(uint8_t accepted, std::string_view operand) {
  std::string low_text(operand);
  ReplaceFirst(low_text, ".x.x", ".x");
  ReplaceFirst(low_text, ".x", ".0");
  if (std::ranges::count(low_text, '.') == 1) low_text += ".0";
  ASSIGN_OR_RETURN(const Version low, version::Parse(low_text));
  if (accepted == 0 || accepted == (kAbove | kSame) || accepted == kBelow) {
    Add(accepted == 0 ? kSame : accepted, low);
    return absl::OkStatus();
  }

  const auto dots = std::ranges::count(operand, '.');
  Version high = low;
  if (!operand.ends_with(".x") || dots > 2 ||
      high.numbers[dots - 1]++ == std::numeric_limits<uint64_t>::max()) {
    return absl::InvalidArgumentError(
        fmt::format("{} is not a wildcard such as 1.2.x or 1.x", Quote(operand)));
  }
  if (accepted == kSame) Add(kAbove | kSame, low);
  if (accepted == (kBelow | kAbove)) Add(kBelow, low);
  Add((accepted & kAbove) != 0 ? kAbove | kSame : kBelow, high);
  return absl::OkStatus();
}

void CatalogRange::Add(uint8_t accepted, const Version& version) {
  bounds_.push_back({version.numbers, std::string(version.prerelease), accepted});
}

bool CatalogRange::Contains(const Version& version) const {
  bool group_holds = true;
  for (const Bound& bound : bounds_) {
    if (group_holds) {
      const std::weak_ordering order = ComparePrecedence(version, bound.numbers, bound.prerelease);
      group_holds = (bound.accepted & (std::is_lt(order) ? kBelow : std::is_eq(order) ? kSame : kAbove)) != 0;
    }
    if (bound.ends_group && std::exchange(group_holds, true)) return true;
  }
  return false;
}

}  // namespace chandler::version
