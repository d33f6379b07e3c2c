#pragma once

#include <algorithm>
#include <tuple>

#include <re2/re2.h>

#include "libs/common/base/text.h"
#include "services/resolver/catalog/validate/validate.h"

// What the checks share. Not for use outside this folder.
namespace chandler::validate {

// Collects the broken rules of one package.
struct Report {
  template <typename... Arguments>
  void Add(const catalog::Location& at, fmt::format_string<Arguments...> format,
           Arguments&&... arguments) const {
    findings.push_back(
        {Effect::kBreaksRule,
         std::string(package),
         {std::string(at.file), at.line, fmt::format(format, std::forward<Arguments>(arguments)...)}});
  }

  std::string_view package;
  std::vector<Finding>& findings;
};

// Adds the rules that a package of the index breaks. The index forgets where its `deprecations` stand; if
// that is null, their faults are placed at the package.
void CheckRules(const catalog::Package& package, const catalog::Location* deprecations,
                std::vector<Finding>& findings);

inline void SortByPlace(std::vector<Finding>& findings) {
  std::ranges::sort(findings, {}, [](const Finding& one) {
    return std::tie(one.fault.file, one.fault.line, one.fault.message);
  });
}

// As container runtimes read them, so unlike for a pull the registry and the tag may be left out.
inline bool IsImageReference(std::string_view text) {
  static const RE2 pattern(
      R"((?:(?:[[:alnum:]](?:[[:alnum:].-]*[[:alnum:]])?|\[[[:xdigit:]:]+\])(?::\d+)?/)?)"
      R"([a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*(?::\w[\w.-]{0,127})?(?:@[a-z0-9]+:[[:xdigit:]]{32,})?)");
  return RE2::FullMatch(text, pattern);
}

}  // namespace chandler::validate
