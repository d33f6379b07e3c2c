#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <grpcpp/channel.h>

#include "tests/support/cluster/objects.h"

// Sets the cluster up for the timings. Everything throws if it fails.
namespace chandler::load {

void Must(const absl::Status& status);
void Must(const testing::AssertionResult& result);

// Two releases of a package that the catalog "operators" offers.
struct Operator {
  std::string package, from, to;

  std::filesystem::path Folder(const std::string& version) const;
};

inline const Operator kSample = {"greeter", "1.0.0", "1.1.0"};
inline const Operator kUsual = {"ack-s3-controller", "1.9.0", "1.10.0"};
inline const Operator kLarge = {"strimzi-kafka-operator", "0.51.0", "1.0.0"};  // Ten CRDs, 1.6 MB.

std::filesystem::path CorpusCatalog(const std::string& name);

// Returns the image of a catalog of the corpus.
std::string PushCorpusCatalog(const std::string& name);

// Returns once the ClusterCatalog serves `image`, which has a digest unless the catalog is new.
void Serve(const std::string& name, const std::string& image, int priority);

// Serves "operators", then "community" with community-v4.20, then "wide" with community-wide.
void ServeCatalogs();

// Each has a ServiceAccount that may do everything, and a connection of its own.
std::vector<std::shared_ptr<grpc::Channel>> ConnectCallers(std::string_view service, int count);

}  // namespace chandler::load
