#pragma once

#include <cstddef>
#include <string_view>

// Names as Kubernetes checks them.
namespace chandler {

inline constexpr size_t kMaxDnsLabelBytes = 63;

// Lower-case letters, digits and inner hyphens, as in a namespace's name.
bool IsDnsLabel(std::string_view text);

// Such parts joined by dots, as in most objects' names. Only the whole is limited, to 253 bytes.
bool IsDnsSubdomain(std::string_view text);

}  // namespace chandler
