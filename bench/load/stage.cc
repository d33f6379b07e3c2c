#include "bench/load/stage.h"

#include <grpcpp/create_channel.h>

#include "tests/support/base/paths.h"
#include "tests/support/cluster/channel.h"
#include "tests/support/cluster/samples.h"

namespace chandler::load {
namespace {

constexpr char kCallersRights[] = R"(
{apiVersion: v1, kind: Namespace, metadata: {name: callers}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: callers},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
 subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:callers"}]})";

std::string TokenOfNewAccount(const std::string& name) {
  Must(test::Apply(fmt::format(
      "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {}, namespace: callers}}}}", name)));
  kube::Call call = kube::Create({{"", "v1", "ServiceAccount"}, "callers", name},
                                 R"({"spec": {"audiences": ["chandler.dev"]}})");
  call.to_collection = false;
  call.subresource = "token";
  return std::string(
      json::Text(json::Parse(test::Admin().Send(std::move(call)).value()).value(), "status.token"));
}

}  // namespace

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

void Must(const testing::AssertionResult& result) {
  if (!result) throw std::runtime_error(result.message());
}

std::filesystem::path Operator::Folder(const std::string& version) const {
  return package == kSample.package ? test::SourceDir() / "examples/greeter/bundles" / version
                                    : test::SharedPath(fmt::format("corpus/bundles/{}/{}", package, version));
}

std::filesystem::path CorpusCatalog(const std::string& name) {
  return test::SharedPath("corpus/catalogs/" + name);
}

std::string PushCorpusCatalog(const std::string& name) {
  return test::PushFolder("catalog", CorpusCatalog(name), "catalogs/corpus:" + name);
}

void Serve(const std::string& name, const std::string& image, int priority) {
  Must(test::Apply(fmt::format(
      R"({{apiVersion: olm.operatorframework.io/v1, kind: ClusterCatalog, metadata: {{name: {}}},
          spec: {{priority: {}, source: {{type: Image, image: {{ref: "{}"}}}}}}}})",
      name, priority, image)));
  Must(test::Await(test::CatalogRef(name), [&](const json::Value& catalog) {
    const std::string_view served = json::Text(catalog, "status.resolvedSource.image.ref");
    return image.find('@') == std::string::npos ? !served.empty() : served == image;
  }));
}

void ServeCatalogs() {
  std::vector<test::SampleBundle> bundles;
  for (const Operator& one : {kSample, kUsual, kLarge}) {
    for (const std::string& version : {one.from, one.to}) {
      bundles.push_back({.package = one.package,
                         .version = version,
                         .image = test::PushFolder("bundle", one.Folder(version), "bundles/all:latest")});
    }
  }
  Serve("operators", test::PushCatalog("operators", bundles), 2);
  Serve("community", PushCorpusCatalog("community-v4.20"), 1);
  Serve("wide", PushCorpusCatalog("community-wide"), 0);
}

std::vector<std::shared_ptr<grpc::Channel>> ConnectCallers(std::string_view service, int count) {
  Must(test::Apply(kCallersRights));
  grpc::ChannelArguments arguments;

  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetMaxReceiveMessageSize(-1);

  std::vector<std::shared_ptr<grpc::Channel>> channels;
  for (int i = 0; i < count; ++i) {
    channels.push_back(test::ChannelTo(service, arguments, TokenOfNewAccount(fmt::format("caller-{}", i))));
    if (!channels.back()->WaitForConnected(std::chrono::system_clock::now() + std::chrono::minutes(1)))
      throw std::runtime_error(fmt::format("cannot connect to the {}", service));
  }
  return channels;
}

}  // namespace chandler::load
