#include "services/resolver/main/crds.h"

namespace chandler::resolver {

std::map<std::string, std::string_view> Crds() {
  std::map<std::string, std::string_view> crds;
  crds["clustercatalogs.olm.operatorframework.io"] =
#include "clustercatalogs.inc"
      ;
  crds["clusterextensions.olm.operatorframework.io"] =
#include "clusterextensions.inc"
      ;
  crds["clusterobjectdeployments.olm.operatorframework.io"] =
#include "clusterobjectdeployments.inc"
      ;
  crds["clusterobjectsets.olm.operatorframework.io"] =
#include "clusterobjectsets.inc"
      ;
  crds["bundledeployments.core.rukpak.io"] =
#include "bundledeployments.inc"
      ;
  crds["operators.operators.operatorframework.io"] =
#include "v1alpha1-operators.inc"
      ;
  return crds;
}

}  // namespace chandler::resolver
