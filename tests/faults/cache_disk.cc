#include "tests/faults/cache_disk.h"

#include <csignal>
#include <fstream>

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/faults/replicas.h"

namespace chandler::test {
namespace {

bool EnterUserNamespace() noexcept {
  const uid_t user = getuid();
  const gid_t group = getgid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
  std::ofstream("/proc/self/setgroups") << "deny";
  std::ofstream("/proc/self/uid_map") << user << ' ' << user << " 1";
  std::ofstream("/proc/self/gid_map") << group << ' ' << group << " 1";
  return true;
}

// Before main, because only a process with one thread can enter a user namespace.
const bool has_own_mounts = (unshare(CLONE_NEWNS) == 0 || EnterUserNamespace()) &&
                            mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;

void LimitResolversFiles(rlim_t bytes) {
  const rlimit limit = {bytes, RLIM_INFINITY};
  for (const char* replica : {"resolver", "resolver-2"}) {
    if (const pid_t pid = PidOf(replica); pid > 0) prlimit(pid, RLIMIT_FSIZE, &limit, nullptr);
  }
}

}  // namespace

CacheDisk::CacheDisk()
    : is_tmpfs_(has_own_mounts && mount("cache", folder_.path().c_str(), "tmpfs", 0, "size=64m") == 0) {
  std::signal(SIGXFSZ, SIG_IGN);  // Children inherit this, and get an error as from a full disk.
}

CacheDisk::~CacheDisk() {
  if (is_tmpfs_) umount2(folder_.path().c_str(), MNT_DETACH);
}

void CacheDisk::Fill() const {
  if (!is_tmpfs_) return LimitResolversFiles(0);
  std::ofstream ballast(folder_.path() / "ballast", std::ios::app);
  const std::string block(size_t{1} << 16, 'x');
  while (ballast) ballast << block;
}

void CacheDisk::Free() const {
  if (!is_tmpfs_) return LimitResolversFiles(RLIM_INFINITY);
  std::filesystem::remove(folder_.path() / "ballast");
}

}  // namespace chandler::test
