#include "services/watcher/secrets.h"

#include <algorithm>
#include <array>

namespace chandler::watcher {

void RedactSecret(kube::Object& secret) {
  static constexpr std::array<std::string_view, 3> kDomains = {".operatorframework.io",
                                                               ".operators.coreos.com", ".chandler.dev"};
  std::erase_if(secret.annotations, [](const auto& annotation) {
    const std::string_view key = annotation.first;
    const size_t slash = key.find('/');
    if (slash == std::string_view::npos) return !key.starts_with("olm.");
    const std::string domain = fmt::format(".{}", key.substr(0, slash));
    return std::ranges::none_of(kDomains, [&](std::string_view ours) { return domain.ends_with(ours); });
  });
}

}  // namespace chandler::watcher
