#pragma once

#include "services/resolver/bundle/output.h"

namespace chandler::bundle {

// The Deployment for one entry of the CSV, with its serving certificate and the deploymentConfig.
json::Value RenderDeployment(const Install& install, const json::Value& entry);

}  // namespace chandler::bundle
