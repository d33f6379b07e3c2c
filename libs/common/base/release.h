#pragma once

#include <string_view>

namespace chandler {

// Chandler's own version, such as "1.2.3".
std::string_view ReleaseVersion();

}  // namespace chandler
