#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

namespace chandler::catalog {

// A file as a json::ByteSource. A failure to open or read it ends the input, and shows in error().
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path)
      : file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
    if (!file_) error_.assign(errno, std::generic_category());
  }

  size_t operator()(char* buffer, size_t size) {
    if (error_) return 0;
    const size_t count = std::fread(buffer, 1, size, file_.get());
    if (std::ferror(file_.get()) != 0) error_.assign(errno, std::generic_category());
    return count;
  }

  std::error_code error() const { return error_; }

 private:
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::error_code error_;
};

}  // namespace chandler::catalog
