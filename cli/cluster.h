#pragma once

#include <memory>

#include "cli/command.h"
#include "libs/common/json/json.h"
#include "libs/common/kube/client.h"
#include "libs/common/kube/manifest.h"

// What the commands that use a cluster share.
namespace chandler::cli {

inline const Option kDryRun = {.name = "--dry-run", .help = "Show what would be done, and change nothing"};
inline const Option kYes = {.name = "--yes", .help = "Do not ask first", .letter = 'y'};

// A command's own options, and then those of kubectl's flags that it does not have yet. kubectl's --server
// is --api-server here, since --server names one of Chandler's services.
std::vector<Option> WithClusterOptions(std::vector<Option> options);

// Whether the options pick a cluster other than the kubeconfig's current one.
bool PicksCluster(const Invocation& invocation);

// The API server that those options and the kubeconfig name. Sends nothing yet.
absl::StatusOr<std::unique_ptr<kube::Client>> ConnectToCluster(const Invocation& invocation);

// Errors name the kind, and are never NotFound.
absl::StatusOr<std::vector<json::Value>> ReadAll(kube::Client& client, const kube::Query& query,
                                                 bool metadata_only = false);

// An option's value such as "90s", "5m" or "1h30m"; a bare number is seconds. Zero is infinite.
absl::StatusOr<absl::Duration> DurationOf(const Invocation& invocation, const Option& option);

// OK with --yes, or if the user answers yes to `question`. FailedPrecondition for any other answer, and
// InvalidArgument if there is no terminal to ask on.
absl::Status Confirm(const Invocation& invocation, std::string_view question);

}  // namespace chandler::cli
