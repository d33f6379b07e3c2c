#include "services/resolver/image/challenge.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

namespace chandler::image {

std::vector<Challenge> ParseChallenges(std::string_view header) {
  // A word alone starts a challenge; one with a value is a parameter of the last.
  static const RE2 item(R"re([\s,]*([^\s,="]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"]*)))?)re", RE2::Latin1);
  static const RE2 escape(R"(\\(.))", RE2::Latin1);
  std::vector<Challenge> challenges;
  re2::StringPiece rest = header;
  std::string name, assignment, quoted, bare;
  while (RE2::Consume(&rest, item, &name, &assignment, &quoted, &bare)) {
    absl::AsciiStrToLower(&name);
    if (assignment.empty()) {
      challenges.push_back({.scheme = name});
    } else if (!challenges.empty()) {
      RE2::GlobalReplace(&quoted, escape, R"(\1)");
      challenges.back().parameters[name] = quoted + bare;
    }
  }
  return challenges;
}

}  // namespace chandler::image
