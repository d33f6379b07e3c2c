#include "services/resolver/main/crds.h"

#include "services/resolver/controllers/olm_crds.h"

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

controller::CrdInstaller::Predecessor OlmV1Crds() {
  controller::CrdInstaller::Predecessor olm = {.widen = controllers::WidenOlmCrd};
  for (const auto& [name, manifest] : Crds()) {
    if (name.ends_with(".olm.operatorframework.io")) olm.names.insert(name);
  }
  return olm;
}

}  // namespace chandler::resolver
