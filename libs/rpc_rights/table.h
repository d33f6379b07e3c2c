#pragma once

#include <vector>

#include "libs/common/access/right.h"

// What each RPC asks of its caller. A method that is not listed is refused.
namespace chandler::rpc_rights {

inline const access::Right kReadCatalogs = {"list", "olm.operatorframework.io", "clustercatalogs"};
inline const access::Right kInstall = {"create", "olm.operatorframework.io", "clusterextensions"};
inline const access::Right kReport = {"update", "chandler.dev", "reporters"};
inline const access::Right kGetStatus = {"get", "config.openshift.io", "clusteroperators"};
inline const access::Right kWatchStatus = {"watch", "config.openshift.io", "clusteroperators"};

inline std::vector<access::Rule> Table() {
  using enum access::Rule::Kind;
  return {
      {"/chandler.watcher.v1.WatcherService/Watch", kInHandler},  // list and watch, on what it asks for.

      {"/chandler.resolver.v1.ResolverService/Resolve", kRight, kReadCatalogs},
      {"/chandler.resolver.v1.ResolverService/Solve", kRight, kReadCatalogs},
      {"/chandler.resolver.v1.ResolverService/ListCatalogs", kRight, kReadCatalogs},
      {"/chandler.resolver.v1.ResolverService/ListPackages", kRight, kReadCatalogs},
      {"/chandler.resolver.v1.ResolverService/ListBundles", kRight, kReadCatalogs},
      {"/chandler.resolver.v1.ResolverService/ListFaults", kRight, kReadCatalogs},
      {"/chandler.resolver.v1.ResolverService/CheckCrd", kRight, kReadCatalogs},
      {"/chandler.resolver.v1.ResolverService/Render", kRight, kReadCatalogs},  // By name, kInstall too.
      {"/chandler.resolver.v1.ResolverService/Preview", kRight, kInstall},

      {"/chandler.status.v1.StatusService/Report", kInHandler, kReport},
      {"/chandler.status.v1.StatusService/GetStatus", kInHandler, kGetStatus},
      {"/chandler.status.v1.StatusService/WatchStatus", kInHandler, kWatchStatus},
      {"/chandler.status.v1.StatusService/Aggregate", kRight, kGetStatus},

      {"/metrics", kRight, {"get", "", "/metrics"}},
      {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", kIdentity},
      {"/grpc.health.v1.Health/Watch", kIdentity},
      {"/grpc.health.v1.Health/Check", kNothing},
  };
}

}  // namespace chandler::rpc_rights
