#include "services/resolver/catalog/ignore.h"

#include <algorithm>

#include <fnmatch.h>

namespace chandler::catalog {

void IgnoreRules::Add(std::string_view folder, std::string_view content) {
  for (std::string_view line : Split(WithoutByteOrderMark(content), '\n')) {
    line = Trim(line);
    if (line.starts_with('#')) continue;
    Pattern pattern{.rank = ++count_, .negated = line.starts_with('!')};
    if (pattern.negated) line.remove_prefix(1);
    if (line.find_first_not_of('/') == std::string_view::npos) continue;
    if (line.find('/') >= line.size() - 1) pattern.globs.emplace_back("**");
    for (const std::string_view glob : Split(line, '/')) {
      if (!glob.empty()) pattern.globs.emplace_back(glob);
    }
    // Both endings match only what lies inside a folder.
    if (pattern.globs.back() == "**") pattern.globs.back() = "*";
    if (line.ends_with('/')) pattern.globs.emplace_back("*");
    by_folder_[folder].push_back(std::move(pattern));
  }
}

bool IgnoreRules::Pattern::Covers(std::span<const std::string> parts) const {
  // After a mismatch only the latest "**" needs to take one more part.
  size_t glob = 0;
  size_t part = 0;
  std::optional<std::pair<size_t, size_t>> retry;
  while (glob < globs.size()) {
    if (globs[glob] == "**") {
      retry = {++glob, part};
    } else if (part < parts.size() && fnmatch(globs[glob].c_str(), parts[part].c_str(), 0) == 0) {
      ++glob;
      ++part;
    } else if (retry && part < parts.size()) {
      glob = retry->first;
      part = ++retry->second;
    } else {
      return false;
    }
  }
  return true;
}

bool IgnoreRules::Ignores(std::string_view file) const {
  if (by_folder_.empty()) return false;
  const std::vector<std::string_view> views = Split(file, '/');
  const std::vector<std::string> parts(views.begin(), views.end());
  const Pattern* last = nullptr;
  for (size_t depth = 0; depth < parts.size(); ++depth) {
    const auto patterns = by_folder_.find(file.substr(0, views[depth].data() - file.data()));
    if (patterns == by_folder_.end()) continue;
    for (const Pattern& pattern : patterns->second) {
      if ((last == nullptr || pattern.rank > last->rank) && pattern.Covers(std::span(parts).subspan(depth))) {
        last = &pattern;
      }
    }
  }
  return last != nullptr && !last->negated;
}

}  // namespace chandler::catalog
