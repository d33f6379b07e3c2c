#pragma once

#include <memory>
#include <optional>

#include <absl/synchronization/mutex.h>

#include "libs/common/access/credential.h"
#include "libs/common/access/right.h"
#include "libs/common/json/json.h"
#include "libs/common/kube/client.h"

namespace chandler::access {

// A token for this audience is good here and nowhere else. The API server's own tokens are good too.
inline constexpr char kAudience[] = "chandler.dev";

using UserPtr = std::shared_ptr<const kube::User>;

// Asks the API server who a caller is and what it may do, and remembers the answers briefly. Thread-safe.
class Reviews {
 public:
  explicit Reviews(kube::Config config) : client_(std::move(config)) {}

  // These may block. Any error but Unauthenticated and PermissionDenied is Unavailable.
  absl::StatusOr<UserPtr> Authenticate(const Credential& credential);
  absl::Status Authorize(const UserPtr& user, const Right& right);

  // The same without blocking: nullopt where the API server would have to be asked.
  std::optional<absl::StatusOr<UserPtr>> AuthenticateAtOnce(const Credential& credential) const;
  std::optional<absl::Status> AuthorizeAtOnce(const kube::User& user, const Right& right) const;

  // Whom the credential stood for within the last minutes, or null. It is no proof.
  UserPtr LastKnown(const Credential& credential) const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Answer {
    absl::StatusOr<UserPtr> user;
    absl::Time expires;
  };

  std::optional<absl::StatusOr<UserPtr>> Recall(const std::string& key) const ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<UserPtr> Learn(const std::string& key, const std::function<absl::StatusOr<UserPtr>()>& ask)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<json::Value> Ask(kube::Call call);
  absl::StatusOr<kube::User> ReviewToken(const std::string& token);
  absl::StatusOr<kube::User> ReviewCertificate(const std::string& certificates);
  absl::Status ReviewAccess(const kube::User& user, const Right& right);

  kube::Client client_;  // A connection of its own, so that a busy controller delays no caller.
  mutable absl::Mutex mutex_;
  StringMap<Answer> answers_ ABSL_GUARDED_BY(mutex_);  // By a hash of the question.
  absl::Time next_sweep_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::access
