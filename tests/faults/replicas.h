#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tests/support/cluster/objects.h"

// The two replicas of each service, by their names in scripts/cluster.
namespace chandler::test {

inline const std::array<std::string, 6> kReplicas = {"watcher",    "watcher-2", "resolver",
                                                     "resolver-2", "status",    "status-2"};

// A fixture in which all six run.
class ReplicatedTest : public ClusterTest {
 protected:
  void SetUp() override;
};

std::string TwinOf(const std::string& replica);

// The replica of "resolver" or "status" that the Lease names. Empty if none, or if the Lease cannot be read.
std::string HolderOf(const std::string& service);
testing::AssertionResult AwaitHolder(const std::string& service, const std::string& replica);

// Zero if it does not run.
pid_t PidOf(const std::string& process);
// Does nothing if it does not run.
void Signal(const std::string& process, int signal);

// Zero if it does not run.
int64_t ResidentKib(const std::string& process);

// Whether it answers from its own copy of the cluster: a resolver has `package`, and a status service the
// ClusterOperator.
testing::AssertionResult AnswersReads(const std::string& replica, const std::string& package);

}  // namespace chandler::test
