#pragma once

#include <functional>

#include "cli/cluster.h"

// Stores a change to a ClusterExtension, and says how it went.
namespace chandler::cli {

// A command's own options, and then those for waiting, output and the cluster.
std::vector<Option> WithChangeOptions(std::vector<Option> options);

// Changes a ClusterExtension in place. It may be called again with a newer copy.
using Amendment = std::function<absl::Status(json::Value& extension)>;

// An empty `value` removes it.
void Annotate(json::Value& extension, std::string_view key, std::string_view value);

// What belongs in Git: the name, labels, annotations and spec.
json::Value ManifestOf(const json::Value& object);

// Reads the extension, amends it and stores its spec and annotations, unless they are as before. Starts again
// if somebody else has written in between. Returns the stored object.
absl::StatusOr<json::Value> Amend(kube::Client& client, const std::string& name, const Amendment& amendment);

// Waits as AwaitSettled does, and prints how it stands, or with --output its manifest.
absl::Status Conclude(const Invocation& invocation, kube::Client& client, const json::Value& written,
                      std::string_view version = {});

// Amend, then Conclude. With --dry-run it prints what would change instead.
absl::Status ChangeExtension(const Invocation& invocation, kube::Client& client, const Amendment& amendment,
                             std::string_view version = {});

}  // namespace chandler::cli
