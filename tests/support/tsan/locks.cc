// The distribution's Abseil and gRPC are not instrumented, so ThreadSanitizer would take all that their locks
// and queues order for a race. These definitions come before the libraries' own, and tell it.
#include <absl/synchronization/mutex.h>
#include <absl/synchronization/notification.h>
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

extern "C" void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" void AnnotateIgnoreReadsEnd(const char* file, int line);

namespace {

// The library's own definition of the function that calls this.
template <typename Function>
[[gnu::noinline]] Function* Original() {
  Dl_info caller;
  dladdr(__builtin_return_address(0), &caller);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, caller.dli_sname));
}

enum Effect { kTakes = 1, kGives = 2, kWaits = kGives | kTakes };

// Abseil evaluates a waiter's condition on whichever thread unlocks, after that has been announced.
class During {
 public:
  During(const void* lock, Effect effect) : lock_(const_cast<void*>(lock)), effect_(effect) {
    if ((effect_ & kGives) != 0) __tsan_release(lock_);
    AnnotateIgnoreReadsBegin("", 0);
  }
  During(const During&) = delete;
  During& operator=(const During&) = delete;
  ~During() {
    AnnotateIgnoreReadsEnd("", 0);
    if ((effect_ & kTakes) != 0) __tsan_acquire(lock_);
  }

 private:
  void* const lock_;
  const Effect effect_;
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `Signature` is a type.
#define FORWARD(lock, effect, Signature, ...)          \
  static auto* const original = Original<Signature>(); \
  const During during(lock, effect);                   \
  return original(this __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#pragma clang diagnostic ignored "-Wthread-safety-analysis"

namespace absl {

void Mutex::Lock() { FORWARD(this, kTakes, void(Mutex*)); }
void Mutex::ReaderLock() { FORWARD(this, kTakes, void(Mutex*)); }
bool Mutex::TryLock() { FORWARD(this, kTakes, bool(Mutex*)); }
void Mutex::Unlock() { FORWARD(this, kGives, void(Mutex*)); }
void Mutex::ReaderUnlock() { FORWARD(this, kGives, void(Mutex*)); }
void Mutex::LockWhen(const Condition& cond) { FORWARD(this, kTakes, void(Mutex*, const Condition&), cond); }
void Mutex::Await(const Condition& cond) { FORWARD(this, kWaits, void(Mutex*, const Condition&), cond); }
bool Mutex::AwaitWithTimeout(const Condition& cond, Duration timeout) {
  FORWARD(this, kWaits, bool(Mutex*, const Condition&, Duration), cond, timeout);
}
void CondVar::Wait(Mutex* mu) { FORWARD(mu, kWaits, void(CondVar*, Mutex*), mu); }
bool CondVar::WaitWithDeadline(Mutex* mu, Time deadline) {
  FORWARD(mu, kWaits, bool(CondVar*, Mutex*, Time), mu, deadline);
}
void Notification::Notify() { FORWARD(this, kGives, void(Notification*)); }
bool Notification::WaitForNotificationWithTimeout(Duration timeout) const {
  FORWARD(this, kTakes, bool(const Notification*, Duration), timeout);
}

}  // namespace absl

// What a thread did before it started an operation comes before the operation's end.
grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  static auto* const original = Original<decltype(grpc_call_start_batch)>();
  __tsan_release(tag);
  return original(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline, void* reserved) {
  static auto* const original = Original<decltype(grpc_completion_queue_next)>();
  const grpc_event event = original(cq, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}
