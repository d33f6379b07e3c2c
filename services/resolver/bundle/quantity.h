#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace chandler::bundle {

// A resource quantity as Kubernetes stores it: a whole number with the largest suffix of its family, so
// "0.5" is "500m" and "1.5Gi" is "1536Mi". Nullopt if `text` is not a quantity.
std::optional<std::string> CanonicalQuantity(std::string_view text);

}  // namespace chandler::bundle
