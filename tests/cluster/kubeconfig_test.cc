#include <thread>

#include <httplib.h>

#include "tests/cluster/command_fixture.h"

namespace chandler::test {
namespace {

class CredentialTest : public CommandTest {
 protected:
  // A kubeconfig whose plugin prints the Nth of `statuses`, in YAML, on its Nth run, and logs its requests.
  std::string PluginKubeconfig(const Words& statuses, std::string_view mode = "Never",
                               std::string_view cluster = "{}") const {
    std::string replies;
    for (const std::string& status : statuses) {
      replies += json::Serialize(Yaml(
                     "{apiVersion: client.authentication.k8s.io/v1, kind: ExecCredential, status: " + status +
                     "}")) +
                 "\n";
    }
    EXPECT_OK(WriteFile(scratch.path() / "replies", replies));
    EXPECT_OK(WriteFile(scratch.path() / "log", ""));
    EXPECT_OK(WriteFile(scratch.path() / "login", R"sh(#!/bin/sh
cd "$FOLDER" && printf '%s\n' "$KUBERNETES_EXEC_INFO" >>"$1" && sed -n "$(wc -l <"$1")p" replies | grep .
)sh"));
    permissions(scratch.path() / "login", std::filesystem::perms::owner_all);
    return KubeconfigWith(
        fmt::format("exec: {{apiVersion: client.authentication.k8s.io/v1, command: ./login, args: [log], "
                    "env: [{{name: FOLDER, value: '{}'}}], provideClusterInfo: true, interactiveMode: {}}}",
                    scratch.path().string(), mode),
        cluster);
  }

  std::vector<json::Value> PluginRequests() const {
    return json::ParseDocuments(ReadFile(scratch.path() / "log").value()).value();
  }

  static absl::StatusOr<json::Value> WhoAmI(kube::Client& client, std::string impersonate = "") {
    kube::Call call = kube::Create({{"authentication.k8s.io", "v1", "SelfSubjectReview"}}, "{}");
    call.impersonate.name = std::move(impersonate);
    ASSIGN_OR_RETURN(const json::Value review, client.ReadJson(std::move(call)));
    return json::At(review, "status.userInfo");
  }
};

TEST_F(CredentialTest, APluginRunsAgainOnlyAfterExpiryOrARefusal) {
  const std::string good = "{token: " + AdminToken();
  const kube::Config config =
      kube::LoadConfig(
          PluginKubeconfig(
              {good + ", expirationTimestamp: '2001-01-01T00:00:00Z'}", "{token: revoked}", good + "}"},
              "Never",
              "{extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: us}}]}"))
          .value();
  kube::Client client(config);
  for (const size_t runs : {1, 3, 3}) {
    EXPECT_OK(client.ServerVersion());
    EXPECT_EQ(PluginRequests().size(), runs);
  }
  EXPECT_OK(kube::Client(config).ServerVersion());
  ASSERT_EQ(PluginRequests().size(), 3);
  const json::Value spec = json::At(PluginRequests().front(), "spec");
  EXPECT_EQ(json::At(spec, "interactive"), false);
  EXPECT_EQ(json::Text(spec, "cluster.server"), config.server);
  EXPECT_EQ(json::Text(spec, "cluster.config.audience"), "us");
  EXPECT_NE(json::Text(spec, "cluster.certificate-authority-data"), "");
}

TEST_F(CredentialTest, APluginsFailureIsNamedAndItsOutputIsNot) {
  const auto list = [](const std::string& kubeconfig) {
    return Command({"list", "--kubeconfig", kubeconfig});
  };
  EXPECT_TRUE(Ended(list(PluginKubeconfig({})), 2, "login\" exited with 1"));
  const Finished half = list(PluginKubeconfig({"{clientKeyData: hush}"}));
  EXPECT_TRUE(Ended(half, 2, "neither a token nor a certificate"));
  EXPECT_FALSE(Ended(half, 2, "hush"));
  EXPECT_TRUE(Ended(list(PluginKubeconfig({"{token: a}", "{token: b}", "{token: c}"})), 2, "Unauthorized"));
  EXPECT_EQ(PluginRequests().size(), 2);
  EXPECT_TRUE(Ended(list(KubeconfigWith("exec: {apiVersion: client.authentication.k8s.io/v1beta1, "
                                        "command: ./absent, installHint: Ask IT.}")),
                    2, "Ask IT."));
  const std::string asking = PluginKubeconfig({"{token: " + AdminToken() + "}"}, "Always");
  EXPECT_TRUE(Ended(list(asking), 2, "needs a terminal"));
  EXPECT_TRUE(Ended(CommandOnTerminal({"list", "--kubeconfig", asking}, ""), 0));
  EXPECT_TRUE(json::Flag(PluginRequests().at(0), "spec.interactive"));
}

// This server only says whose certificate it was shown.
TEST_F(CredentialTest, APluginsNewCertificateIsUsedAtOnce) {
  Words statuses;
  std::string authorities;
  for (const std::string holder : {"first", "second"}) {
    const std::string path = scratch.path() / holder;
    ASSERT_TRUE(Ended(test::Run({"openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj",
                                 "/CN=" + holder, "-keyout", path + ".key", "-out", path}),
                      0));
    authorities += ReadFile(path).value();
    statuses.push_back(json::Serialize(json::Object{{"clientCertificateData", ReadFile(path).value()},
                                                    {"clientKeyData", ReadFile(path + ".key").value()},
                                                    {"expirationTimestamp", "2001-01-01T00:00:00Z"}}));
  }
  ASSERT_OK(WriteFile(scratch.path() / "authorities", authorities));
  httplib::SSLServer server(ClusterEnv("CHANDLER_CA").c_str(), (ClusterDir() / "state/tls.key").c_str(),
                            (scratch.path() / "authorities").c_str());
  server.Get("/version", [](const httplib::Request& request, httplib::Response& response) {
    std::array<char, 64> subject{};
    X509_NAME_oneline(X509_get_subject_name(SSL_get0_peer_certificate(request.ssl)), subject.data(),
                      subject.size());
    response.set_content(json::Serialize(json::Object{{"gitVersion", subject.data()}}), "application/json");
  });
  const std::string url = fmt::format("https://127.0.0.1:{}", server.bind_to_any_port("127.0.0.1"));
  const std::jthread serving([&] { server.listen_after_bind(); });
  {
    kube::Client client(
        kube::LoadConfig(PluginKubeconfig(statuses, "Never", "{server: '" + url + "'}")).value());
    EXPECT_EQ(client.ServerVersion().value_or(""), "/CN=first");
    EXPECT_EQ(client.ServerVersion().value_or(""), "/CN=second");
  }
  const std::string first = scratch.path() / "first";
  EXPECT_EQ(kube::Client(
                kube::LoadConfig(KubeconfigWith("{}"),
                                 {.server = url, .client_certificate = first, .client_key = first + ".key"})
                    .value())
                .ServerVersion()
                .value_or(""),
            "/CN=first");
  server.stop();
}

TEST_F(CredentialTest, ImpersonationCarriesEverythingButNeverWidensACallsOwn) {
  kube::Client client(
      kube::LoadConfig(
          KubeconfigWith("{token: " + AdminToken() +
                         ", as: jo, as-uid: u1, as-groups: [a, 'b,c'], as-user-extra: {x.io/team: [p, q]}}"))
          .value());
  EXPECT_EQ(
      WhoAmI(client).value_or(nullptr),
      Yaml(
          "{username: jo, uid: u1, groups: [a, 'b,c', 'system:authenticated'], extra: {x.io/team: [p, q]}}"));
  EXPECT_EQ(WhoAmI(client, "al").value_or(nullptr), Yaml("{username: al, groups: ['system:authenticated']}"));
}

TEST_F(CredentialTest, KubectlsFlagsBeatTheKubeconfig) {
  const std::string server = kube::LoadConfig(ClusterEnv("KUBECONFIG")).value().server;
  const std::string token = "--token=" + AdminToken();
  const Words none = {"KUBECONFIG=" + (scratch.path() / "none").string()};
  EXPECT_TRUE(Ended(Command({"list", "--api-server", server, token}, none), 2, "certificate"));
  EXPECT_TRUE(Ended(Command({"list", "--api-server", server, token, "--insecure-skip-tls-verify"}, none), 0));
  EXPECT_TRUE(Ended(
      Command({"list", "--api-server", server, token, "--certificate-authority", ClusterEnv("CHANDLER_CA")},
              none),
      0));
  const StalledPort stalled;
  const std::vector<std::pair<Words, std::string>> refused = {
      {{"list", "--token=wrong"}, "Unauthorized"},
      {{"list", "--as=jo"}, "User \"jo\" cannot list"},
      {{"list", "--context=x"}, "no context named"},
      {{"list", "--cluster=x"}, "no cluster named"},
      {{"list", "--user=x"}, "no user named"},
      {{"list", "--tls-server-name=other.invalid"}, "other.invalid"},
      {{"list", "--api-server=https://" + stalled.host(), "--request-timeout=50ms"},
       "did not answer in time"}};
  for (const auto& [arguments, reason] : refused) EXPECT_TRUE(Ended(Command(arguments), 2, reason));
}

}  // namespace
}  // namespace chandler::test
