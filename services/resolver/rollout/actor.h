#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/client.h"
#include "services/resolver/rollout/owner.h"

namespace chandler::rollout {

// The only way to touch installed objects: as the revision's account, if it has one. For one turn.
class Actor {
 public:
  Actor(kube::Client& client, Account account) : client_(client), account_(std::move(account)) {}

  // Every call fails if the account does not exist, which impersonation alone would not notice.
  std::vector<absl::StatusOr<std::string>> SendAll(std::vector<kube::Call> calls);
  absl::StatusOr<std::string> Send(kube::Call call);
  absl::StatusOr<json::Value> ReadJson(kube::Call call);

  absl::StatusOr<kube::Resource> Discover(const kube::Gvk& gvk) { return client_.Discover(gvk); }

  // Fails, listing every right that the account lacks, unless it can manage all these objects.
  absl::Status CheckRights(const std::vector<json::Value>& objects);

  // PermissionDenied if there is no such account.
  const absl::Status& AccountExists();

  struct Sighting {
    std::string user;
    absl::Time time;
  };

  // Lets the next turn of one rollout go on with this one's look-up, for less time than Kubernetes goes on
  // accepting the tokens of a deleted account.
  const Sighting& sighting() const { return sighting_; }
  void RelyOn(const Sighting& earlier);

 private:
  // The status of the account's review of its own rules in `ns`, or in the whole cluster.
  absl::StatusOr<const json::Value*> RulesIn(const std::string& ns);

  kube::Client& client_;
  const Account account_;
  std::optional<absl::Status> exists_;
  Sighting sighting_;
  std::map<std::string, json::Value> reviews_;
};

}  // namespace chandler::rollout
