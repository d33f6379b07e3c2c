#pragma once

#include <string>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/call.h"

// The fleet's small operators, op0, op1 and so on, as OLM v1 and Chandler both accept them. Every function
// throws if it fails.
namespace chandler::bench {

inline constexpr char kFleet[] = "fleet";  // The catalog, and the namespace of every install.

std::string PackageName(int number);

// Adds a version of each package to what the fleet's catalog holds, and returns its new image. Each bundle is
// a Deployment, a ServiceAccount, a ClusterRole with its binding, a Service, a ConfigMap and perhaps a CRD.
std::string Publish(const std::vector<std::string>& packages, const std::string& version, bool with_crd);

// Pushes a real catalog as an image that nobody has pulled before.
std::string PushRealCatalog(const std::string& name, const std::string& edition);

kube::Call ApplyCatalog(const std::string& name, const std::string& image);
kube::Call CreateExtension(const std::string& package);

// The image that a ClusterCatalog serves, or "".
std::string ServedImage(const json::Value& catalog);

// The version that a ClusterExtension has installed, or "".
std::string InstalledVersion(const json::Value& extension);

}  // namespace chandler::bench
