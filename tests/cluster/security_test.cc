#include <deque>
#include <future>
#include <set>

#include <absl/strings/ascii.h>

#include "chandler/status/v1/status.grpc.pb.h"
#include "libs/common/base/files.h"
#include "tests/cluster/steering.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"
#include "tests/support/cluster/channel.h"

namespace chandler::test::security {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::array kServices = {"watcher", "resolver", "status"};
constexpr char kWatch[] = "chandler.watcher.v1.WatcherService/Watch";

std::string AddressOf(const std::string& service, const std::string& suffix = "") {
  return ClusterEnv("CHANDLER_" + absl::AsciiStrToUpper(service) + suffix);
}

Finished Tool(std::vector<std::string> command, std::string_view input = "") {
  command.insert(command.begin(),
                 {"env", "PATH=" + ClusterEnv("PATH"), "KUBECONFIG=" + ClusterEnv("KUBECONFIG")});
  return test::Run(command, input);
}

class SecurityTest : public ExtensionTest {
 protected:
  // Of a new account, with those rules in a ClusterRole, or with `in_namespace` in a Role.
  std::string TokenWith(const std::string& account, std::string_view rules, bool in_namespace = false) {
    EXPECT_OK(Apply(fmt::format(
        R"({{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {1}, namespace: {0}}}}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: {3}Role, metadata: {{name: {0}-{1}{4}}}, rules: [{2}]}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: {3}RoleBinding, metadata: {{name: {0}-{1}{4}}},
  roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: {3}Role, name: {0}-{1}}},
  subjects: [{{kind: ServiceAccount, name: {1}, namespace: {0}}}]}})",
        name, account, rules, in_namespace ? "" : "Cluster", in_namespace ? ", namespace: " + name : "")));
    return std::string(Trim(Tool({"kubectl", "create", "token", account, "-n", name}).out));
  }

  // grpcurl's options and arguments follow. With the contracts at hand it needs no reflection.
  static Finished Grpcurl(const std::string& token, std::vector<std::string> rest, bool reflects = false) {
    std::vector<std::string> command = {"grpcurl", "-cacert", ClusterEnv("CHANDLER_SERVER_CA")};
    if (!token.empty()) command.insert(command.end(), {"-H", "authorization: Bearer " + token});
    for (const char* service : kServices) {
      if (!reflects)
        command.insert(command.end(), {"-import-path", SourceDir() / "proto", "-proto",
                                       fmt::format("chandler/{0}/v1/{0}.proto", service)});
    }
    command.insert(command.end(), rest.begin(), rest.end());
    return Tool(std::move(command));
  }

  // "OK", or the code and the message. A stream that is still open after a second counts as OK.
  static std::string Outcome(const std::string& token, const std::string& service, const std::string& method,
                             std::string_view request) {
    const bool is_stream = method.find("/Watch") != std::string::npos;
    const Finished call = Grpcurl(token, {"-max-time", is_stream ? "2" : "60", "-d",
                                          json::Serialize(Yaml(request)), AddressOf(service), method});
    const bool stayed_open =
        is_stream && !call.out.empty() && call.err.find("DeadlineExceeded") != std::string::npos;
    return call.exit_code == 0 || stayed_open ? "OK" : call.err;
  }

  static Finished Curl(std::vector<std::string> rest) {
    rest.insert(rest.begin(), {"curl", "--silent", "--noproxy", "*", "--cacert",
                               ClusterEnv("CHANDLER_SERVER_CA"), "--write-out", "%{http_code}"});
    return Tool(std::move(rest));
  }

  // Writes STEM.crt and STEM.key. `more` are options of `openssl req`.
  std::string Certificate(const std::string& stem, const std::string& subject,
                          std::vector<std::string> more = {}) const {
    std::string path = scratch_.path() / stem;
    more.insert(more.begin(),
                {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                 "-subj", subject, "-keyout", path + ".key", "-out", path + ".crt"});
    EXPECT_EQ(Tool(std::move(more)).exit_code, 0);
    return path;
  }

  static std::string Handshake(const std::string& address, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"openssl", "s_client", "-alpn", "h2", "-connect", address});
    const Finished attempt = Tool(std::move(options));
    // Its exit code also tells how the connection ended.
    return attempt.out.find("New, TLSv1") == std::string::npos ? "refused" : attempt.out;
  }

  TempDir scratch_ = TempDir::Create().value();
};

TEST_F(SecurityTest, EveryRpcRefusesACallerWithNoTokenOrTooFewRights) {
  struct Row {
    std::string request, rule;
  };
  const std::string catalogs =
      "{apiGroups: [olm.operatorframework.io], resources: [clustercatalogs], verbs: [list]}";
  const auto operators = [](std::string_view more) {
    return fmt::format("{{apiGroups: [config.openshift.io], resources: [clusteroperators], {}}}", more);
  };
  const std::map<std::string, Row> rows = {
      {"Watch", {"{kind: Namespace}", "{apiGroups: [''], resources: [namespaces], verbs: [list, watch]}"}},
      {"Resolve", {"{}", catalogs}},
      {"Solve", {"{}", catalogs}},
      {"ListCatalogs", {"{}", catalogs}},
      {"ListPackages", {"{}", catalogs}},
      {"ListBundles", {"{}", catalogs}},
      {"ListFaults", {"{}", catalogs}},
      {"CheckCrd", {"{}", catalogs}},
      {"Render", {"{}", catalogs}},
      {"Preview",
       {"{}", "{apiGroups: [olm.operatorframework.io], resources: [clusterextensions], verbs: [create]}"}},
      {"Report",
       {"{reporter: Mine}",
        "{apiGroups: [chandler.dev], resources: [reporters], resourceNames: [Mine], verbs: [update]}"}},
      {"GetStatus", {"{}", operators("resourceNames: [chandler], verbs: [get]")}},
      {"WatchStatus", {"{}", operators("resourceNames: [chandler], verbs: [watch]")}},
      {"Aggregate", {"{}", operators("verbs: [get]")}}};
  const std::string weak =
      TokenWith("weak",
                "{apiGroups: [''], resources: [namespaces], verbs: [list]}, {apiGroups: [chandler.dev], "
                "resources: [reporters], resourceNames: [Other], verbs: [update]}");
  std::map<std::string, std::string> tokens;  // By rule.
  size_t found = 0;
  for (const std::string service : kServices) {
    EXPECT_THAT(Grpcurl("", {AddressOf(service), "list"}, true).err, HasSubstr("Unauthenticated"));
    const std::string listed = Grpcurl(weak, {AddressOf(service), "list"}, true).out;
    for (const std::string_view rpcs : Split(Trim(listed), '\n')) {
      if (rpcs.starts_with("grpc.")) continue;
      const std::string methods = Grpcurl(weak, {AddressOf(service), "list", std::string(rpcs)}, true).out;
      for (const std::string_view dotted : Split(Trim(methods), '\n')) {
        const std::string short_name(dotted.substr(rpcs.size() + 1));
        const std::string method = fmt::format("{}/{}", rpcs, short_name);
        SCOPED_TRACE(method);
        ASSERT_TRUE(rows.contains(short_name));
        const Row& row = rows.at(short_name);
        EXPECT_THAT(Outcome("", service, method, row.request), HasSubstr("Unauthenticated"));
        EXPECT_THAT(Outcome("forged", service, method, row.request), HasSubstr("Unauthenticated"));
        EXPECT_THAT(Outcome(weak, service, method, row.request), HasSubstr("PermissionDenied"));
        std::string& token = tokens[row.rule];
        if (token.empty()) token = TokenWith(absl::AsciiStrToLower(short_name), row.rule);
        EXPECT_THAT(Outcome(token, service, method, row.request),
                    testing::AnyOf("OK", HasSubstr("InvalidArgument")));
        ++found;
      }
    }
  }
  EXPECT_EQ(found, rows.size());
  EXPECT_THAT(Outcome(tokens.at(catalogs), "resolver", "chandler.resolver.v1.ResolverService/Render",
                      "{catalog_bundle: {name: a}}"),
              HasSubstr("may not create clusterextensions"));
}

TEST_F(SecurityTest, MetricsNeedTheirRightAndProbesNone) {
  const std::string reader = TokenWith("reader", "{nonResourceURLs: [/metrics], verbs: [get]}");
  const std::string weak = TokenWith("weak", "");
  for (const char* service : kServices) {
    const std::string base = "https://" + AddressOf(service, "_HTTP");
    EXPECT_EQ(Curl({base + "/healthz"}).out, "ok\n200");
    EXPECT_THAT(Curl({base + "/metrics"}).out, testing::EndsWith("401"));
    EXPECT_THAT(Curl({"--oauth2-bearer", weak, base + "/metrics"}).out, testing::EndsWith("403"));
    EXPECT_THAT(Curl({"--oauth2-bearer", reader, base + "/metrics"}).out, HasSubstr("chandler_build_info"));
  }
}

TEST_F(SecurityTest, AWatchGetsNoFurtherThanItsRightsAndEndsWithThem) {
  Restart("watcher", "--recheck-period 500ms");
  const std::string token =
      TokenWith("tenant", "{apiGroups: ['*'], resources: [configmaps, nodes], verbs: [list, watch]}",
                /*in_namespace=*/true);
  for (const std::string& request :
       {std::string("{kind: ConfigMap}"), std::string("{kind: ConfigMap, namespace: kube-system}"),
        "{kind: Node, namespace: " + name + "}", "{kind: Secret, namespace: " + name + "}",
        "{group: example.com, kind: Unknown, namespace: " + name + "}"})
    EXPECT_THAT(Outcome(token, "watcher", kWatch, request), HasSubstr("PermissionDenied")) << request;

  // One who may see CRDs can wait for a kind, but is checked again when it appears.
  const std::string waiter = TokenWith(
      "waiter",
      "{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}");
  const auto follow = [&](const std::string& as, const std::string& request) {
    return std::async(std::launch::async, [=] {
      return Grpcurl(
          as, {"-max-time", "100", "-d", json::Serialize(Yaml(request)), AddressOf("watcher"), kWatch});
    });
  };

  ASSERT_OK(Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: mine, namespace: " + name + "}}"));
  const std::string own = "{kind: ConfigMap, namespace: " + name + "}";
  const std::string awaited = "{group: " + name + ".example.com, kind: Late}";
  auto tenant = follow(token, own);
  auto waiting = follow(waiter, awaited);
  ASSERT_EQ(Outcome(token, "watcher", kWatch, own), "OK");
  ASSERT_EQ(Outcome(waiter, "watcher", kWatch, awaited), "OK");
  ASSERT_OK(ApplyStandInCrd({name + ".example.com", "v1", "Late"}, false));
  ASSERT_OK(Apply("{apiVersion: " + name + ".example.com/v1, kind: Late, metadata: {name: private}}"));
  ASSERT_OK(DeleteObject({{"rbac.authorization.k8s.io", "v1", "RoleBinding"}, name, name + "-tenant"}));
  const Finished waited = waiting.get();
  EXPECT_THAT(waited.out, testing::AllOf(HasSubstr("STATE_ABSENT"), Not(HasSubstr("private"))));
  EXPECT_THAT(Outcome(waiter, "watcher", kWatch, awaited), HasSubstr("may not list lates"));
  const Finished cut = tenant.get();
  EXPECT_THAT(cut.out, HasSubstr("mine"));
  EXPECT_THAT(cut.err, HasSubstr("PermissionDenied"));
  Restart("watcher");
}

TEST_F(SecurityTest, AClientCertificateFromTheClustersCaIsAWayIn) {
  const std::string ca = ClusterDir() / "state/client-ca";
  const std::string subject = "/CN=jo/O=system:masters";
  const std::string good = Certificate(
      "good", subject, {"-CA", ca + ".crt", "-CAkey", ca + ".key", "-addext", "basicConstraints=CA:FALSE"});
  const std::string forged = Certificate("forged", subject);
  const std::string server_only =
      Certificate("server", subject,
                  {"-CA", ca + ".crt", "-CAkey", ca + ".key", "-addext", "extendedKeyUsage=serverAuth"});
  const auto call = [&](const std::string& pair) {
    return Grpcurl("", {"-cert", pair + ".crt", "-key", pair + ".key", AddressOf("status"),
                        "chandler.status.v1.StatusService/GetStatus"});
  };
  EXPECT_EQ(call(good).exit_code, 0);
  for (const std::string& bad : {forged, server_only})
    EXPECT_THAT(call(bad).err, HasSubstr("Unauthenticated"));
  const std::string metrics = "https://" + AddressOf("status", "_HTTP") + "/metrics";
  EXPECT_THAT(Curl({"--cert", good + ".crt", "--key", good + ".key", metrics}).out, testing::EndsWith("200"));
  EXPECT_THAT(Curl({"--cert", forged + ".crt", "--key", forged + ".key", metrics}).out,
              testing::EndsWith("401"));

  ASSERT_TRUE(Install({Sample("1.0.0")}));
  json::Value kubeconfig = Yaml(ReadFile(ClusterEnv("KUBECONFIG")).value());
  json::Edit(json::Edit(kubeconfig)["users"].get_array().front(), "user") = {
      {"client-certificate", good + ".crt"}, {"client-key", good + ".key"}};
  ASSERT_OK(WriteFile(scratch_.path() / "kubeconfig", json::Serialize(kubeconfig)));
  const Finished shown =
      Tool({BuildDir() / "bin/chandler", "preview", name, "--kubeconfig", scratch_.path() / "kubeconfig",
            "--server", AddressOf("resolver"), "--server-ca", ClusterEnv("CHANDLER_SERVER_CA")});
  EXPECT_EQ(shown.out, name + ": stays at 1.0.0\n") << shown.err;
}

TEST_F(SecurityTest, APreviewReadsAsItsCallerAndNoSecretValueLeaves) {
  std::vector<SampleBundle> bundles = {Sample("1.0.0"), Sample("1.1.0")};
  for (SampleBundle& bundle : bundles)
    bundle.extra_manifests.push_back(
        "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2-" +
        bundle.version + "}}");
  Serve(bundles);
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.0.0}"), "1.0.0"));
  ASSERT_OK(Patch(ConfigMap(), "{data: {note: only-for-readers}}"));
  ASSERT_EQ(
      Tool({"kubectl", "apply", "-n", name, "-f", "-"},
           "apiVersion: v1\nkind: Secret\nmetadata: {name: applied}\nstringData: {password: hunter2-applied}")
          .exit_code,
      0);
  const std::string request = json::Serialize(Yaml("{name: " + name + ", version_range: 1.1.0}"));
  const std::vector<std::string> preview = {"-d", request, AddressOf("resolver"),
                                            "chandler.resolver.v1.ResolverService/Preview"};
  const std::string extensions =
      "{apiGroups: [olm.operatorframework.io], resources: [clusterextensions], verbs: [create";
  EXPECT_THAT(Grpcurl(TokenWith("blind", extensions + "]}"), preview).err, HasSubstr("cannot get resource"));
  const std::string limited = Grpcurl(TokenWith("limited", extensions + ", get]}"), preview).out;
  EXPECT_THAT(limited, testing::AllOf(HasSubstr("you may not read"), HasSubstr("estimated"),
                                      Not(HasSubstr("only-for-readers"))));

  const std::string strong = TokenWith("strong", "{apiGroups: ['*'], resources: ['*'], verbs: ['*']}");
  std::string seen = limited + Grpcurl(strong, preview).out;
  EXPECT_THAT(seen, HasSubstr("data.password"));
  seen += Grpcurl(strong, {"-max-time", "2", "-d", R"({"kind": "Secret", "namespace": ")" + name + R"("})",
                           AddressOf("watcher"), kWatch})
              .out;
  EXPECT_THAT(seen, HasSubstr(R"("applied")"));
  ASSERT_TRUE(AwaitInstalled(Request(), "1.1.0"));
  for (const char* service : kServices)
    seen +=
        GetHttp(service, "/metrics")->body + ReadFile(ClusterDir() / fmt::format("{}.log", service)).value();
  for (const std::string& secret : {std::string("hunter2"), std::string("aHVudGVyMi"), strong})
    EXPECT_EQ(seen.find(secret), std::string::npos) << secret;
}

TEST_F(SecurityTest, OneCallersExcessLeavesTheOthersServed) {
  Restart("status", "--caller-rate 1 --caller-streams 1");
  const std::string rule =
      "{apiGroups: [config.openshift.io], resources: [clusteroperators], verbs: [get, watch]}";
  const std::string greedy = TokenWith("greedy", rule);
  const std::string streaming = TokenWith("streaming", rule);
  const std::string method = "chandler.status.v1.StatusService/";
  EXPECT_TRUE(Eventually([&] {
    return testing::AssertionResult(
        Outcome(greedy, "status", method + "GetStatus", "{}").find("over 1 calls a second") !=
        std::string::npos);
  }));
  EXPECT_EQ(Outcome(TokenWith("modest", rule), "status", method + "GetStatus", "{}"), "OK");
  const auto watch = [&] { return Outcome(streaming, "status", method + "WatchStatus", "{}"); };
  EXPECT_TRUE(Eventually([&] {
    auto other = std::async(std::launch::async, watch);
    const std::string both = watch() + other.get();
    return testing::AssertionResult(both.find("OK") != std::string::npos &&
                                    both.find("1 streams open") != std::string::npos)
           << both;
  }));
  const std::string large = R"({"cluster_operator": ")" + std::string(5 << 20, 'x') + R"("})";
  EXPECT_THAT(Tool({"grpcurl", "-cacert", ClusterEnv("CHANDLER_SERVER_CA"), "-H",
                    "authorization: Bearer " + TokenWith("large", rule), "-d", "@", AddressOf("status"),
                    method + "GetStatus"},
                   large)
                  .err,
              HasSubstr("larger than max"));
  Restart("status");
}

TEST_F(SecurityTest, OnlyTheCallersLimitBoundsStatusStreams) {
  const auto stub = status::v1::StatusService::NewStub(ChannelTo("status"));
  std::deque<grpc::ClientContext> contexts;
  std::vector<std::unique_ptr<grpc::ClientReader<status::v1::WatchStatusResponse>>> streams;
  status::v1::WatchStatusResponse response;
  while (streams.size() < 300) {
    streams.push_back(stub->WatchStatus(&contexts.emplace_back(), {}));
    ASSERT_TRUE(streams.back()->Read(&response)) << streams.back()->Finish().error_message();
  }
  EXPECT_EQ(response.status().reporters(0).name(), "Watcher");
  for (grpc::ClientContext& context : contexts) context.TryCancel();
}

TEST_F(SecurityTest, ARenewedCertificateServesWithoutARestartAndABrokenOneDoesNot) {
  const std::filesystem::path folder = ClusterDir() / "state/tls/resolver";
  const auto install = [&](const std::filesystem::path& certificate, const std::filesystem::path& key) {
    std::filesystem::copy_file(certificate, folder / "tls.crt",
                               std::filesystem::copy_options::overwrite_existing);
    std::filesystem::copy_file(key, folder / "tls.key", std::filesystem::copy_options::overwrite_existing);
  };
  const auto await_subject = [](bool is_renewed) {
    return Eventually([&] {
      for (const std::string& address :
           {AddressOf("resolver"), AddressOf("resolver", "_HTTP"), AddressOf("catalogs")}) {
        const std::string shown = Handshake(address);
        if (shown == "refused" || (shown.find("CN = renewed") != std::string::npos) != is_renewed)
          return testing::AssertionFailure() << shown;
      }
      return testing::AssertionSuccess();
    });
  };
  std::filesystem::copy(folder, scratch_.path() / "before");
  const std::string renewed = Certificate("renewed", "/CN=renewed");
  install(renewed + ".crt", renewed + ".key");
  EXPECT_TRUE(await_subject(true));
  install(scratch_.path() / "before/tls.crt", renewed + ".key");
  EXPECT_TRUE(Eventually([&] {
    EXPECT_THAT(Handshake(AddressOf("resolver")), HasSubstr("CN = renewed"));
    return testing::AssertionResult(
        ReadFile(ClusterDir() / "resolver.log")->find("keeping the last certificate") != std::string::npos);
  }));
  install(scratch_.path() / "before/tls.crt", scratch_.path() / "before/tls.key");
  EXPECT_TRUE(await_subject(false));
}

TEST_F(SecurityTest, EveryPortFollowsTheTlsProfile) {
  struct Case {
    std::string flags;
    std::vector<std::string> accepted, refused;
  };
  const std::string custom = "--tls-profile custom ";
  const std::vector<Case> cases = {
      {custom + "--tls-custom-version TLSv1.3", {"-tls1_3"}, {"-tls1_2"}},
      {custom + "--tls-custom-version TLSv1.2 --tls-custom-ciphers TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
       {"-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-GCM-SHA256"},
       {"-tls1_2", "-cipher", "ECDHE-ECDSA-AES256-GCM-SHA384"}},
      {custom + "--tls-custom-curves prime256v1", {"-groups", "P-256"}, {"-groups", "P-521:X25519"}},
      {custom + "--tls-custom-curves secp256r1", {"-groups", "P-256"}, {"-groups", "P-521:X25519"}},
      {"", {"-tls1_2"}, {"-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-SHA:ECDHE-RSA-AES128-SHA"}}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.flags);
    Restart("resolver", c.flags);
    for (const std::string& address :
         {AddressOf("resolver"), AddressOf("resolver", "_HTTP"), AddressOf("catalogs")}) {
      EXPECT_NE(Handshake(address, c.accepted), "refused");
      EXPECT_EQ(Handshake(address, c.refused), "refused");
    }
  }
}

}  // namespace
}  // namespace chandler::test::security
