#pragma once

#include <ctime>

namespace chandler::http {

// No check can cover a process that is frozen between the check and the system call that sends. So while the
// fuse burns, the kernel keeps the time: if it runs out, the thread's next instruction ends the process.
// Only the thread that made it may use it.
class Fuse {
 public:
  // Less than the gap between a leader's renew deadline and the end of its Lease.
  static constexpr int kSeconds = 4;

  Fuse();
  Fuse(const Fuse&) = delete;
  Fuse& operator=(const Fuse&) = delete;
  ~Fuse();

  void Light() { Set(kSeconds); }
  void PutOut() { Set(0); }

 private:
  void Set(int seconds);

  timer_t timer_ = {};
};

}  // namespace chandler::http
