#pragma once

#include <string>

#include "libs/common/base/files.h"

namespace chandler::test {

// The disk that holds both resolvers' caches. It is a small tmpfs that only this process and its children
// see. Where the kernel allows no mounts, a limit of 0 on the size of the resolvers' files stands for a full
// one.
class CacheDisk {
 public:
  CacheDisk();
  CacheDisk(const CacheDisk&) = delete;
  CacheDisk& operator=(const CacheDisk&) = delete;
  ~CacheDisk();

  bool is_tmpfs() const { return is_tmpfs_; }
  std::string FolderOf(const std::string& replica) const { return folder_.path() / replica; }

  // Call it again to take what has been freed since.
  void Fill() const;
  void Free() const;

 private:
  const TempDir folder_ = TempDir::Create().value();
  const bool is_tmpfs_;
};

}  // namespace chandler::test
