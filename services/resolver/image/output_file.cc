#include "services/resolver/image/output_file.h"

#include <fcntl.h>
#include <unistd.h>

namespace chandler::image {

absl::Status CacheError(std::error_code error) {
  return absl::UnavailableError("cannot write to the image cache: " + error.message());
}

OutputFile::OutputFile(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444)) {
  if (descriptor_ < 0) failure_ = CacheError({errno, std::generic_category()});
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status OutputFile::Append(std::string_view bytes) {
  while (failure_.ok() && !bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      failure_ = CacheError({errno, std::generic_category()});
    }
  }
  return failure_;
}

}  // namespace chandler::image
