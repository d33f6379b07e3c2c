#include "libs/common/base/waiting.h"

#include <absl/synchronization/notification.h>

namespace chandler {

bool SleepFor(absl::Duration duration, const std::stop_token& stop) {
  absl::Notification stopped;
  const std::stop_callback wake(stop, [&] { stopped.Notify(); });
  return !stopped.WaitForNotificationWithTimeout(duration);
}

}  // namespace chandler
