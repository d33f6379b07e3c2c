#include "tests/support/base/paths.h"

#include <stdexcept>

#include "libs/common/base/files.h"
#include "tests/support/base/process.h"

namespace chandler::test {
namespace {

namespace fs = std::filesystem;

fs::path SharedDir() { return SourceDir().parent_path() / "shared"; }

// Unpacks aside and renames, so that tests running at once never see half an archive.
void Unpack(const fs::path& archive, const fs::path& target) {
  const TempDir scratch = TempDir::Create(target.parent_path()).value();
  const Finished tar = Run({"tar", "-xzf", archive, "-C", scratch.path()});
  if (tar.exit_code != 0) throw std::runtime_error(tar.err);
  std::error_code another_test_was_first;
  fs::rename(scratch.path() / target.filename(), target, another_test_was_first);
}

}  // namespace

fs::path SourceDir() { return CHANDLER_SOURCE_DIR; }
fs::path BuildDir() { return CHANDLER_BUILD_DIR; }

bool HasShared() { return fs::exists(SharedDir()); }

fs::path SharedPath(std::string_view relative) {
  if (fs::exists(SharedDir() / relative)) return SharedDir() / relative;
  const fs::path unpacked = BuildDir() / "unpacked";
  for (fs::path part = relative; !part.empty(); part = part.parent_path()) {
    const fs::path archive = SharedDir() / (part.string() + ".tar.gz");
    if (fs::exists(archive) && !fs::exists(unpacked / part)) Unpack(archive, unpacked / part);
  }
  if (!fs::exists(unpacked / relative))
    throw std::runtime_error(fmt::format("../shared has no {}", relative));
  return unpacked / relative;
}

std::vector<json::Value> ConformanceCases(std::string_view name) {
  const std::string text = ReadFile(SharedPath(fmt::format("conformance/{}.jsonl", name))).value();
  std::vector<json::Value> cases;
  for (const std::string_view line : Split(text, '\n')) {
    if (!line.empty()) cases.push_back(json::Parse(line).value());
  }
  return cases;
}

}  // namespace chandler::test
