#include "libs/common/base/release.h"

namespace chandler {

std::string_view ReleaseVersion() { return CHANDLER_RELEASE; }

}  // namespace chandler
