#include "services/resolver/controllers/pulls.h"

namespace chandler::controllers {
namespace {

ABSL_CONST_INIT absl::Mutex hurry_mutex(absl::kConstInit);

std::stop_source& HurrySource() ABSL_EXCLUSIVE_LOCKS_REQUIRED(hurry_mutex) {
  static std::stop_source next;
  return next;
}

}  // namespace

void HurryFailingPulls() {
  const absl::MutexLock lock(&hurry_mutex);
  std::exchange(HurrySource(), {}).request_stop();
}

std::stop_token NextHurry() {
  const absl::MutexLock lock(&hurry_mutex);
  return HurrySource().get_token();
}

void SleepUnlessEither(absl::Duration duration, const std::stop_token& one, const std::stop_token& other) {
  const std::stop_source either;
  const auto end = [&] { either.request_stop(); };
  const std::stop_callback on_one(one, end);
  const std::stop_callback on_other(other, end);
  SleepFor(duration, either.get_token());
}

}  // namespace chandler::controllers
