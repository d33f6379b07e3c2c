#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "libs/common/base/text.h"

namespace chandler::catalog {

// The patterns of a catalog's .indexignore files. They read like gitignore's, except that "!" can bring back
// a file from an ignored folder. Paths are relative to the catalog's root.
class IgnoreRules {
 public:
  // `folder` is "" or ends in "/". A pattern overrules all that were added before it.
  void Add(std::string_view folder, std::string_view content);

  bool Ignores(std::string_view file) const;

 private:
  struct Pattern {
    size_t rank = 0;
    bool negated = false;
    std::vector<std::string> globs;  // One for each part of a path; "**" stands for any number of parts.

    // Whether it matches `parts` or a folder above.
    bool Covers(std::span<const std::string> parts) const;
  };

  StringMap<std::vector<Pattern>> by_folder_;
  size_t count_ = 0;
};

}  // namespace chandler::catalog
