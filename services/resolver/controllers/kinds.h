#pragma once

#include "libs/common/kube/names.h"

namespace chandler::controllers {

inline const kube::Gvk kCatalogKind = {"olm.operatorframework.io", "v1", "ClusterCatalog"};
inline const kube::Gvk kExtensionKind = {"olm.operatorframework.io", "v1", "ClusterExtension"};

inline const kube::Gvk kOperatorKind = {"operators.operatorframework.io", "v1alpha1", "Operator"};

}  // namespace chandler::controllers
