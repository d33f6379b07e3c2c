#pragma once

#include "libs/common/kube/names.h"

namespace chandler::controllers {

inline const kube::Gvk kCatalogKind = {"olm.operatorframework.io", "v1", "ClusterCatalog"};
inline const kube::Gvk kExtensionKind = {"olm.operatorframework.io", "v1", "ClusterExtension"};

}  // namespace chandler::controllers
