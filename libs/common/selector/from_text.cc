#include <algorithm>

#include "libs/common/selector/selector.h"

namespace chandler::selector {

class Selector::Parser {
 public:
  explicit Parser(std::string_view text) : rest_(Trim(text)) {}

  absl::StatusOr<Selector> Run() {
    Selector selector;
    if (rest_.empty()) return selector;
    do {
      ASSIGN_OR_RETURN(Requirement requirement, ReadRequirement());
      RETURN_IF_ERROR(selector.Add(std::move(requirement)));
    } while (Take(","));
    if (!rest_.empty()) return Expected("a comma");
    return selector;
  }

 private:
  // Spaces may follow every token.
  void Advance(size_t bytes) { rest_ = Trim(rest_.substr(bytes)); }

  bool Take(std::string_view symbol) {
    if (!rest_.starts_with(symbol)) return false;
    Advance(symbol.size());
    return true;
  }

  std::string_view NextWord() const { return rest_.substr(0, rest_.find_first_of(" \t\r\n=!<>(),")); }

  std::string TakeWord() {
    std::string word(NextWord());
    Advance(word.size());
    return word;
  }

  absl::Status Expected(std::string_view what) const {
    return absl::InvalidArgumentError(
        fmt::format("expected {} at {}", what, rest_.empty() ? "the end" : Quote(rest_)));
  }

  absl::StatusOr<Requirement> ReadRequirement() {
    const bool negated = Take("!");
    std::string key = TakeWord();
    if (key.empty()) return Expected("a label key");
    if (negated) return Requirement{key, Operator::kDoesNotExist};
    if (rest_.empty() || rest_.starts_with(',')) return Requirement{key, Operator::kExists};
    if (Take("==") || Take("=")) return Requirement{key, Operator::kIn, {TakeWord()}};
    if (Take("!=")) return Requirement{key, Operator::kNotIn, {TakeWord()}};
    if (const bool greater = Take(">"); greater || Take("<")) {
      if (!ParseInteger<int64_t>(NextWord())) return Expected("a whole number");
      return Requirement{key, greater ? Operator::kGreater : Operator::kLess, {TakeWord()}};
    }
    if (NextWord() != "in" && NextWord() != "notin") return Expected("one of =, ==, !=, <, >, in and notin");
    Requirement requirement{key, TakeWord() == "in" ? Operator::kIn : Operator::kNotIn};
    if (!Take("(")) return Expected("'('");
    do {
      requirement.values.push_back(TakeWord());
    } while (Take(","));
    if (!Take(")")) return Expected("a comma or ')'");
    return requirement;
  }

  std::string_view rest_;
};

absl::StatusOr<Selector> Selector::Parse(std::string_view text) { return Parser(text).Run(); }

}  // namespace chandler::selector
