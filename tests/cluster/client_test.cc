#include <thread>

#include "libs/common/kube/list_watch.h"
#include "tests/support/cluster/objects.h"

namespace chandler::test {
namespace {

using ClientTest = ClusterTest;

// On a connection that is otherwise silent, a response that the client overlooks is overlooked for good.
TEST_F(ClientTest, NoResponseIsLeftWaitingBesideIdleWatches) {
  kube::Client client(kube::LoadConfig(ClusterEnv("KUBECONFIG")).value());
  const auto ignore = [](std::string_view /*json*/) { return absl::OkStatus(); };
  const kube::Query silent = {{"", "v1", "PodTemplate"}};
  const std::string version = kube::ListAll(client, silent, true, ignore).value();
  std::vector<std::jthread> watches(20);
  for (std::jthread& watch : watches) {
    watch = std::jthread([&, from = version](const std::stop_token& stop) mutable {
      EXPECT_TRUE(absl::IsCancelled(kube::Watch(client, silent, true, from, {[] {}, ignore, ignore}, stop)));
    });
  }
  for (int round = 0; round < 250 && !HasFailure(); ++round) {
    std::vector<std::jthread> readers;
    for (const char* kind : {"Service", "ConfigMap", "ServiceAccount", "Secret", "Pod"}) {
      readers.emplace_back([&client, kind] {
        kube::Call call = kube::List({{"", "v1", kind}, "kube-system"}, false);
        call.timeout = absl::Seconds(20);
        EXPECT_OK(client.Send(std::move(call)));
      });
    }
  }
}

}  // namespace
}  // namespace chandler::test
