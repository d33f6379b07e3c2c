#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include <absl/synchronization/mutex.h>
#include <absl/time/time.h>

#include "libs/common/base/status.h"
#include "libs/common/base/text.h"

namespace chandler::kube {

// A kubeconfig's `exec`: a program that prints a credential. Thread-safe; one run serves all who wait.
class ExecPlugin {
 public:
  enum class Interaction { kNever, kIfAvailable, kAlways };

  struct Settings {
    std::string api_version;
    std::vector<std::string> command;  // The program, then its arguments.
    TextMap environment;               // On top of our own.
    std::string cluster;               // As JSON, if the program asks to be told.
    std::string install_hint;
    Interaction interaction = Interaction::kIfAvailable;
  };

  // A token, a certificate with its key, or both.
  struct Login {
    std::string token;
    std::string certificate;
    std::string key;
    absl::Time expires = absl::InfiniteFuture();
  };

  explicit ExecPlugin(Settings settings) : settings_(std::move(settings)) {}

  // Runs the program unless its last login still holds. Failures are Unauthenticated, and never quote its
  // output.
  absl::StatusOr<std::shared_ptr<const Login>> Get(absl::Time now, const std::stop_token& stop = {})
      ABSL_LOCKS_EXCLUDED(mutex_);

  // After a 401. Does nothing if `refused` has been replaced already.
  void Expire(const std::shared_ptr<const Login>& refused) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const Settings settings_;
  absl::Mutex mutex_;
  std::shared_ptr<const Login> login_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::kube
