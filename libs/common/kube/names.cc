#include "libs/common/kube/names.h"

#include <fmt/format.h>

namespace chandler::kube {

Gvk Gvk::Of(std::string_view api_version, std::string_view kind) {
  const size_t slash = api_version.find('/');
  if (slash == std::string_view::npos) return {"", std::string(api_version), std::string(kind)};
  return {std::string(api_version.substr(0, slash)), std::string(api_version.substr(slash + 1)),
          std::string(kind)};
}

std::string Gvk::ApiVersion() const {
  return group.empty() || version.empty() ? group + version : fmt::format("{}/{}", group, version);
}

std::string Ref::ToText() const { return fmt::format("{}.{} {}/{}", gvk.kind, gvk.ApiVersion(), ns, name); }

bool IsPathSegment(std::string_view text) {
  return !text.empty() && text != "." && text != ".." && text.find_first_of("/%") == std::string_view::npos;
}

bool IsAtLeast(std::string_view version, std::string_view other) {
  const auto is_number = [](std::string_view text) {
    return text.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (!is_number(version) || !is_number(other)) return true;
  return version.size() != other.size() ? version.size() > other.size() : version >= other;
}

}  // namespace chandler::kube
