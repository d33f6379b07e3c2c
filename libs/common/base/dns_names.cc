#include "libs/common/base/dns_names.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "libs/common/base/text.h"

namespace chandler {
namespace {

constexpr size_t kMaxSubdomainBytes = 253;

bool IsDomainPart(std::string_view text) {
  return !text.empty() && !text.starts_with('-') && !text.ends_with('-') &&
         std::ranges::all_of(
             text, [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-'; });
}

}  // namespace

bool IsDnsLabel(std::string_view text) { return text.size() <= kMaxDnsLabelBytes && IsDomainPart(text); }

bool IsDnsSubdomain(std::string_view text) {
  return text.size() <= kMaxSubdomainBytes && std::ranges::all_of(Split(text, '.'), IsDomainPart);
}

}  // namespace chandler
