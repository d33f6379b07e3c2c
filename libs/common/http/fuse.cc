#include "libs/common/http/fuse.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <unistd.h>

namespace chandler::http {
namespace {

// A handler rather than SIGKILL, which the first process of a container cannot send to itself.
void Blow(int /*signal*/) {
  constexpr std::string_view kReason =
      "exiting: stood still while sending a write that may no longer be allowed\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kReason.data(), kReason.size());
  _exit(1);
}

}  // namespace

Fuse::Fuse() {
  std::signal(SIGRTMIN, Blow);
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGRTMIN;
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_BOOTTIME, &event, &timer_) == 0) return;
  std::perror("timer_create");
  std::abort();  // The kernel is out of memory.
}

Fuse::~Fuse() { timer_delete(timer_); }

void Fuse::Set(int seconds) {
  const itimerspec once = {.it_value = {.tv_sec = seconds}};
  timer_settime(timer_, 0, &once, nullptr);
}

}  // namespace chandler::http
