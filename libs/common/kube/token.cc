#include "libs/common/kube/token.h"

#include <spdlog/spdlog.h>

#include "libs/common/base/files.h"
#include "libs/common/base/text.h"

namespace chandler::kube {

std::string Token::Get(absl::Time now) {
  // The kubelet replaces a token at least two minutes before it expires.
  constexpr absl::Duration kRereadAfter = absl::Minutes(1);
  const absl::MutexLock lock(&mutex_);
  if (file_.empty() || now - read_at_ < kRereadAfter) return value_;
  read_at_ = now;
  const absl::StatusOr<std::string> content = ReadFile(file_);
  if (!content.ok()) {
    spdlog::warn("cannot read the token: {}", content.status());
  } else if (!Trim(*content).empty()) {
    value_ = Trim(*content);
  }
  return value_;
}

void Token::Expire() {
  const absl::MutexLock lock(&mutex_);
  read_at_ = absl::InfinitePast();
}

}  // namespace chandler::kube
