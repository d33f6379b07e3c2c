#pragma once

#include <gtest/gtest.h>

#include "services/resolver/image/puller.h"
#include "tests/support/base/matchers.h"
#include "tests/support/registry/registry.h"

namespace chandler::image {

using test::FailsWith;
using test::Tar;
using test::TarEntry;
using Type = TarEntry::Type;

// Files by path with their content, folders as "PATH/", and links as "-> TARGET".
inline TextMap Listing(const std::filesystem::path& folder) {
  TextMap listing;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string path = entry.path().lexically_relative(folder);
    if (entry.is_symlink()) {
      listing[path] = "-> " + std::filesystem::read_symlink(entry).string();
    } else if (!entry.is_directory()) {
      listing[path] = ReadFile(entry).value();
    } else if (std::filesystem::is_empty(entry)) {
      listing[path + "/"] = "";
    }
  }
  return listing;
}

inline Reference Ref(std::string_view text) { return ParseReference(text).value(); }

// A puller that is cut off from the machine's settings, and a shared registry with a password and a
// private CA.
class PullerTest : public testing::Test {
 protected:
  static test::Registry& SharedRegistry() {
    static test::Registry shared;
    return shared;
  }

  // A new puller over the same cache, as after a restart.
  void Restart(const test::Registry& trusted = SharedRegistry()) {
    if (options_.certificates_dir.empty()) options_.certificates_dir = trusted.certificates_dir();
    puller_ = Puller::Create(options_).value();
    LogIn(trusted.DockerConfig());
  }

  void LogIn(const std::string& document) {
    ASSERT_TRUE(puller_->SetCredentials(std::vector<CredentialDocument>{{"test", document}}).empty());
  }

  void SetUp() override { Restart(); }

  // Pushes a bundle whose one file "name" holds `name`.
  std::string PushNamed(const std::string& name) {
    return pusher_.Push(name, {.layers = {Tar({{"name", name}})}});
  }

  std::string Hosted(std::string_view name) const { return fmt::format("{}/{}", registry_.host(), name); }

  absl::StatusOr<TextMap> PullFiles(std::string_view reference, Content content = Content::kBundle) {
    ASSIGN_OR_RETURN(const Image image, puller_->Pull(Ref(reference), content));
    return Listing(image.folder);
  }

  test::Registry& registry_ = SharedRegistry();
  test::Pusher& pusher_ = registry_.pusher();
  const TempDir home_ = TempDir::Create().value();
  Options options_ = {.cache_dir = home_.path() / "cache",
                      .registries_conf = home_.path() / "registries.conf",
                      .signature_policy = home_.path() / "policy.json",
                      .auth_files = {home_.path() / "auth.json", home_.path() / "config.json"},
                      .proxies = {},
                      .throttled = {absl::Milliseconds(1), absl::Milliseconds(5)}};
  std::unique_ptr<Puller> puller_;
};

}  // namespace chandler::image
