#include "libs/common/base/files.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"
#include "tests/support/cluster/objects.h"

namespace chandler::test::shell {
namespace {

using testing::HasSubstr;

struct Service {
  std::string name;
  std::string rpcs;
  std::string method;
  std::string request;
  std::string reply;               // A part of it.
  std::vector<std::string> peers;  // The services that it calls.
};

void PrintTo(const Service& service, std::ostream* out) { *out << service.name; }

class ShellTest : public ClusterTest, public testing::WithParamInterface<Service> {
 protected:
  static Finished Grpcurl(const std::string& request, const std::string& method) {
    return test::Run(GrpcurlCommand(
        {"-emit-defaults", "-max-time", "2", "-d", request, AddressOf(GetParam().name), method}));
  }

  // One more replica, with the default addresses of its own.
  static std::vector<std::string> Replica(std::vector<std::string> command) {
    command.insert(command.end(), {BuildDir() / "bin" / ("chandler-" + GetParam().name), "--kubeconfig",
                                   ClusterEnv("KUBECONFIG")});
    for (const std::string& peer : GetParam().peers)
      command.insert(command.end(), {"--" + peer, AddressOf(peer)});
    return command;
  }
};

INSTANTIATE_TEST_SUITE_P(
    Each, ShellTest,
    testing::Values(
        Service{"watcher",
                "chandler.watcher.v1.WatcherService",
                "Watch",
                R"({"kind": "Namespace"})",
                "olmv1-system",
                {"status"}},
        Service{"resolver",
                "chandler.resolver.v1.ResolverService",
                "ListCatalogs",
                "{}",
                "catalogs",
                {"watcher", "status"}},
        Service{"status", "chandler.status.v1.StatusService", "GetStatus", "{}", "reporters", {"watcher"}}),
    testing::PrintToStringParamName());

TEST_P(ShellTest, AnswersProbesHealthChecksAndScrapes) {
  const std::string& name = GetParam().name;
  EXPECT_TRUE(Eventually([&] {
    const Finished health = Grpcurl("{}", "grpc.health.v1.Health/Check");
    return testing::AssertionResult(health.out.find("\"SERVING\"") != std::string::npos)
           << health.out << health.err;
  }));
  EXPECT_EQ(GetHttp(name, "/healthz").value().code, 200);
  EXPECT_EQ(GetHttp(name, "/readyz").value().code, 200);
  EXPECT_THAT(GetHttp(name, "/metrics").value().body,
              testing::AllOf(HasSubstr("chandler_build_info{service=\"chandler-" + name),
                             HasSubstr("# TYPE rest_client_requests_total counter")));
}

TEST_P(ShellTest, GrpcurlListsAndCallsItThroughReflection) {
  EXPECT_THAT(Grpcurl("", "list").out, HasSubstr(GetParam().rpcs));
  const Finished described = Grpcurl("", "describe");
  EXPECT_EQ(described.exit_code, 0) << described.err;
  const Finished call = Grpcurl(GetParam().request, GetParam().rpcs + "/" + GetParam().method);
  EXPECT_THAT(call.out, HasSubstr(GetParam().reply)) << call.err;
}

TEST_P(ShellTest, DoesNotStartWithoutACertificateOrInsecure) {
  const Finished finished = test::Run(Replica({"timeout", "20"}));
  EXPECT_EQ(finished.exit_code, 2);
  EXPECT_THAT(finished.err, HasSubstr("--insecure"));
}

TEST_P(ShellTest, ListensOnLoopbackByDefaultLogsJsonAndExitsCleanlyOnSigterm) {
  const TempDir folder = TempDir::Create().value();
  // Prints the address of each listening socket, as the kernel writes it.
  const Finished finished = test::Run(Replica({"bash", "-c", R"sh(
    "$@" --insecure --log-format json 2>"$0" &
    while kill -0 $! && ! grep -qs 'is serving on' "$0"; do sleep 0.02; done
    for inode in $(readlink /proc/$!/fd/* | sed -n 's/^socket:\[\(.*\)\]$/\1/p'); do
      cat /proc/net/tcp* | awk -v inode="$inode" '$4 == "0A" && $10 == inode {print $2}'
    done
    kill -TERM $!
    wait $!)sh",
                                               folder.path() / "log"}));
  const std::string log = ReadFile(folder.path() / "log").value();
  if (log.find("cannot listen on 127.0.0.1:") != std::string::npos)
    GTEST_SKIP() << "a default port is in use";
  EXPECT_EQ(finished.exit_code, 0) << log;
  EXPECT_THAT(Split(Trim(finished.out), '\n'),
              testing::AllOf(testing::SizeIs(testing::Ge(2)), testing::Each(HasSubstr("0100007F:"))));
  for (const std::string_view line : Split(Trim(log), '\n')) {
    EXPECT_EQ(json::Text(json::Parse(line).value_or(nullptr), "service"), "chandler-" + GetParam().name)
        << line;
  }
}

using LogTest = ClusterTest;

TEST_F(LogTest, ALineBreakInAMessageStaysInOneLine) {
  for (const std::string flags : {"--log-format json", ""}) {
    Restart("watcher", flags);
    // The API server repeats the field's name in its refusal, which the watcher logs.
    EXPECT_THAT(CallRpc("watcher", "chandler.watcher.v1.WatcherService/Watch",
                        R"({"kind": "Pod", "field_selector": "one\ntwo=x"})"),
                FailsWith("one\ntwo"));
    const std::string log = ReadFile(ClusterDir() / "watcher.log").value();
    const std::string_view line =
        Split(std::string_view(log).substr(log.rfind('\n', log.rfind("cannot follow Pod")) + 1), '\n')
            .front();
    EXPECT_THAT(
        flags.empty() ? std::string(line) : std::string(json::Text(json::Parse(line).value(), "message")),
        testing::EndsWith(R"(one\ntwo)"));
  }
}

}  // namespace
}  // namespace chandler::test::shell
