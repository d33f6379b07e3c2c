#include "services/resolver/version/range.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "libs/common/base/text.h"

namespace chandler::version {

class Range::Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  absl::StatusOr<Range> Run() {
    Range range;
    do {
      if (range.groups_.size() == kMaxGroups) {
        return absl::InvalidArgumentError(fmt::format("it has more than {} alternatives", kMaxGroups));
      }
      RETURN_IF_ERROR(ReadGroup(range.groups_.emplace_back()));
    } while (Take("||"));
    return range;
  }

 private:
  bool Take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  template <typename Predicate>
  std::string_view TakeWhile(Predicate holds) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, holds));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool TakeSpace() { return !TakeWhile(absl::ascii_isspace).empty(); }

  std::string_view TakeIdentifiers() {
    return TakeWhile([](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '.'; });
  }

  std::optional<Operator> TakeOperator() {
    using enum Operator;
    static constexpr std::pair<std::string_view, Operator> kSpellings[] = {
        {"!=", kNotEqual}, {">=", kAtLeast}, {"=>", kAtLeast}, {"<=", kAtMost},
        {"=<", kAtMost},   {"~>", kTilde},   {"=", kEqual},    {">", kGreater},
        {"<", kLess},      {"~", kTilde},    {"^", kCaret}};
    for (const auto& [spelling, op] : kSpellings) {
      if (Take(spelling)) return op;
    }
    return std::nullopt;
  }

  static absl::Status Expected(std::string_view what, std::string_view where) {
    return absl::InvalidArgumentError(
        fmt::format("expected {} at {}", what, where.empty() ? "the end" : Quote(where)));
  }

  // Stops at the end of the text or before "||".
  absl::Status ReadGroup(std::vector<Term>& terms) {
    while (true) {
      TakeSpace();
      const std::optional<Operator> op = TakeOperator();
      RETURN_IF_ERROR(ReadOperand(terms.emplace_back(Term{.op = op.value_or(Operator::kEqual)})));
      bool spaced = TakeSpace();
      if (!op && spaced && rest_.size() > 1 && absl::ascii_isspace(rest_[1]) && Take("-")) {
        terms.back().op = Operator::kAtLeast;
        RETURN_IF_ERROR(ReadOperand(terms.emplace_back(Term{.op = Operator::kAtMost})));
        spaced = TakeSpace();
      }
      if (rest_.empty() || rest_.starts_with("||")) return absl::OkStatus();
      if (!Take(",") && !spaced) return Expected("a space, a comma or ||", rest_);
    }
  }

  absl::Status ReadOperand(Term& term) {
    TakeSpace();
    const std::string_view start = rest_;
    Take("v");
    size_t parts = 0;
    do {
      const std::string_view part =
          TakeWhile([](char c) { return absl::ascii_isdigit(c) || c == 'x' || c == 'X' || c == '*'; });
      const bool is_wildcard = part.size() == 1 && !absl::ascii_isdigit(part[0]);
      if (part.empty() || (term.given == parts && !is_wildcard)) {
        const std::optional<uint64_t> number = ParseInteger<uint64_t>(part);
        if (!number) return Expected("a version such as 1.2.3, 1.2 or 1.x", start);
        term.numbers[term.given++] = *number;
      }
    } while (++parts < 3 && Take("."));
    if (Take("-")) {
      term.prerelease = TakeIdentifiers();
      if (!IsPrerelease(term.prerelease)) return Expected("a valid pre-release", start);
    }
    if (Take("+")) {
      const std::string_view build = TakeIdentifiers();
      if (!IsBuild(build)) return Expected("valid build metadata", start);
      if (term.given == 3 && IsRelease(build)) term.release = build;
    }
    return absl::OkStatus();
  }

  std::string_view rest_;
};

absl::StatusOr<Range> Range::Parse(std::string_view text) {
  if (text.size() > kMaxBytes) {
    return absl::InvalidArgumentError(fmt::format("it is longer than {} bytes", kMaxBytes));
  }
  return Parser(text).Run();
}

bool Range::Term::Holds(const Version& version) const {
  const std::weak_ordering order = ComparePrecedence(version, numbers, prerelease);
  const auto leading = [&](size_t count) {
    return std::lexicographical_compare_three_way(version.numbers.begin(), version.numbers.begin() + count,
                                                  numbers.begin(), numbers.begin() + count);
  };
  const auto from_here_within = [&](size_t count) {
    return std::is_gteq(order) && std::is_eq(leading(count));
  };
  // "1" and "1.2" stand for a series of versions. Most operators read a bare "*" as 0.0.0.
  const bool is_series = given == 1 || given == 2;
  switch (op) {
    case Operator::kEqual:
      if (given < 3) return from_here_within(given);
      return std::is_eq(order) && (release.empty() || version.release == release);
    case Operator::kNotEqual:
      if (!is_series) return std::is_neq(order);
      return std::is_neq(leading(given)) || (given == 2 && version.prerelease != prerelease);
    case Operator::kGreater:
      return is_series ? std::is_gt(leading(given)) : std::is_gt(order);
    case Operator::kAtLeast:
      return std::is_gteq(order);
    case Operator::kLess:
      return std::is_lt(order);
    case Operator::kAtMost:
      return given == 3 ? std::is_lteq(order) : std::is_lteq(leading(given == 1 ? 1 : 2));
    case Operator::kTilde:
      return from_here_within(is_series ? given : numbers == Numbers{} ? 0 : 2);
    case Operator::kCaret:
      return from_here_within(numbers[0] > 0 || given == 1 ? 1 : numbers[1] > 0 || given == 2 ? 2 : 3);
  }
  return false;
}

bool Range::Contains(const Version& version) const {
  return std::ranges::any_of(groups_, [&](const std::vector<Term>& terms) {
    return (version.prerelease.empty() ||
            std::ranges::any_of(terms, [](const Term& term) { return !term.prerelease.empty(); })) &&
           std::ranges::all_of(terms, [&](const Term& term) { return term.Holds(version); });
  });
}

}  // namespace chandler::version
