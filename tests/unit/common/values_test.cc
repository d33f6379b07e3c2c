#include <random>

#include "chandler/watcher/v1/watcher.pb.h"
#include "libs/common/base/files.h"
#include "libs/common/conditions/condition.h"
#include "libs/common/json/documents.h"
#include "libs/common/kube/config.h"
#include "libs/common/kube/token.h"
#include "libs/common/mirror/wire.h"
#include "services/watcher/secrets.h"
#include "tests/support/base/matchers.h"

namespace chandler {
namespace {

using test::FailsWith;

class KubeconfigTest : public testing::Test {
 protected:
  std::filesystem::path Write(const std::string& name, std::string_view content) const {
    EXPECT_OK(WriteFile(folder_.path() / name, content));
    return folder_.path() / name;
  }

  absl::StatusOr<kube::Config> Read(std::string_view cluster, std::string_view user) const {
    return kube::ReadKubeconfig({Write("config", fmt::format(R"(
current-context: x
contexts: [{{name: x, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{{}}}}}]
users: [{{name: u, user: {{{}}}}}])",
                                                             cluster, user))});
  }

  const TempDir folder_ = TempDir::Create().value();
};

TEST_F(KubeconfigTest, TheFirstFileToDefineANameWinsItWholeAndPathsStartAtThatFile) {
  Write("a/ca.crt", "the CA");
  const std::vector<std::filesystem::path> files = {Write("empty", "# Nothing yet.\n"), Write("a/config", R"(
current-context: first
clusters: [{name: c, cluster: {server: "https://a.invalid/", certificate-authority: ca.crt}}])"),
                                                    Write("b/config",
                                                          "\xEF\xBB\xBF"
                                                          "current-context: second\r\n"
                                                          R"(
contexts: [{name: first, context: {cluster: c, user: u}}, {name: second, context: {cluster: d}}]
clusters:
- {name: c, cluster: {server: "https://b.invalid", insecure-skip-tls-verify: true}}
- {name: d, cluster: {server: "https://d.invalid"}}
users: [{name: u, user: {tokenFile: token, client-key: missing, client-key-data: a2V5, as: jo, as-user-extra: {}}}])")};
  const absl::StatusOr<kube::Config> config = kube::ReadKubeconfig(files);
  ASSERT_OK(config);
  EXPECT_EQ(config->server, "https://a.invalid");
  EXPECT_FALSE(config->transport.skip_verification);
  EXPECT_EQ(config->transport.trusted_certificates, "the CA");
  EXPECT_EQ(config->transport.client_key, "key");
  EXPECT_EQ(config->token_file, folder_.path() / "b/token");
  EXPECT_EQ(config->impersonation, (http::HeaderList{{"Impersonate-User", "jo"}}));
  EXPECT_EQ(kube::ReadKubeconfig(files, {.context = "second"}).value().server, "https://d.invalid");
  EXPECT_THAT(kube::ReadKubeconfig(files, {.context = "third"}), FailsWith(R"(no context named "third")"));
}

TEST_F(KubeconfigTest, ATlsServerNameIsVerifiedWhileTheServerIsDialled) {
  const kube::Config config =
      Read(R"(server: "https://[::1]/k8s", tls-server-name: api.invalid)", "").value();
  EXPECT_EQ(config.server, "https://api.invalid/k8s");
  EXPECT_EQ(config.transport.connect_to, "[::1]:443");
}

TEST_F(KubeconfigTest, ErrorsNameTheFileAndField) {
  const std::string server = R"(server: "https://a.invalid")";
  const std::vector<std::array<std::string, 3>> cases = {
      {"server: a.invalid", "", "config: server \"a.invalid\" is not"},
      {server + ", certificate-authority: nowhere.crt", "", "nowhere.crt"},
      {server, "client-key-data: '!'", "config: client-key-data is not base64"},
      {server, "exec: {command: login}", "config: the user's exec needs the apiVersion"},
      {server, "token: t, as-groups: [g]", "need a user to act as"},
      {"[", "", "config: "},
  };
  for (const auto& [cluster, user, error] : cases) EXPECT_THAT(Read(cluster, user), FailsWith(error));
  EXPECT_OK(Read(server, "token: t, exec: {command: login}"));
  EXPECT_THAT(kube::ReadKubeconfig({Write("bare", "{}")}), FailsWith("no current-context"));
  EXPECT_THAT(kube::LoadConfig(folder_.path() / "absent"), FailsWith("absent"));
}

TEST_F(KubeconfigTest, ATokenFileIsReadEachMinuteAndABadReadKeepsTheOldToken) {
  const auto at = [](int seconds) { return absl::FromUnixSeconds(seconds); };
  kube::Token token("fixed", Write("token", "one\n"));
  EXPECT_EQ(token.Get(at(0)), "one");
  Write("token", "two");
  EXPECT_EQ(token.Get(at(59)), "one");
  EXPECT_EQ(token.Get(at(60)), "two");
  std::filesystem::remove(Write("token", ""));
  EXPECT_EQ(token.Get(at(120)), "two");
  Write("token", "");
  EXPECT_EQ(token.Get(at(180)), "two");
}

constexpr std::string_view kWholeObject = R"({
  "spec": {"a": {"b": 1 , "c": "x y"}, "ab": null, "list": [{"b": 2}], "huge": 100000000000000000000},
  "metadata": {"name": "n", "namespace": "ns", "uid": "u", "resourceVersion": "7", "generation": 2,
    "creationTimestamp": "1970-01-01T00:00:01Z", "deletionTimestamp": "1970-01-01T00:00:02Z",
    "labels": {"l": "1"}, "annotations": {"a": "2"}, "finalizers": ["f"],
    "ownerReferences": [{"uid": "o1"}, {"apiVersion": "v1", "kind": "K", "name": "o", "uid": "o2", "controller": true}],
    "managedFields": [{"manager": "m", "operation": "Apply", "fieldsV1": {"f:spec": {}}},
      {"manager": "m", "operation": "Update", "fieldsV1": {"f:a": {}}},
      {"manager": "m", "operation": "Apply", "subresource": "status", "fieldsV1": {"f:b": {}}},
      {"manager": "other", "operation": "Apply", "fieldsV1": {"f:c": {}}}]},
  "status": true
})";

TEST(ReadObjectTest, KeepsOnlyTheFieldsAskedFor) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{}, ""},
      {{"missing", "spec.a.b.c", "spec.list.b", "spe"}, ""},
      {{"spec.a.b", "status"}, R"({"spec":{"a":{"b":1}},"status":true})"},
      {{"spec.a.b", "spec.a"}, R"({"spec":{"a":{"b":1,"c":"x y"}}})"},
      {{"spec.list.b", "spec.ab", "spec.huge"}, R"({"spec":{"ab":null,"huge":100000000000000000000}})"},
      {{"metadata.name"}, R"({"metadata":{"name":"n"}})"},
  };
  for (const auto& [fields, want] : cases)
    EXPECT_EQ(kube::ReadObject(kWholeObject, {fields}).value().fields, want);
}

TEST(ReadObjectTest, MetadataSurvivesTheWire) {
  watcher::v1::Change change;
  mirror::Encode(kube::ReadObject(kWholeObject, {{"status"}, "m"}).value(), change);
  const kube::Object o = mirror::Decode(change);
  EXPECT_EQ(std::tie(o.name, o.ns, o.uid, o.resource_version, o.generation),
            std::tuple("n", "ns", "u", "7", 2));
  EXPECT_EQ(o.created, absl::FromUnixSeconds(1));
  EXPECT_EQ(o.deleted, absl::FromUnixSeconds(2));
  EXPECT_EQ(o.labels, (TextMap{{"l", "1"}}));
  EXPECT_EQ(o.annotations, (TextMap{{"a", "2"}}));
  EXPECT_TRUE(o.HasFinalizer("f") && o.IsOwnedBy("o1"));
  EXPECT_EQ(o.Controller()->uid, "o2");
  EXPECT_EQ(o.fields, R"({"status":true})");
  EXPECT_EQ(o.managed_fields, R"({"f:spec":{}})");
}

TEST(ReadObjectTest, TakesAnyDepthThatTheApiServerDoesAndRefusesWhatIsNoObject) {
  const std::string deep = std::string(9000, '[') + std::string(9000, ']');
  EXPECT_OK(kube::ReadObject(fmt::format(R"({{"spec":{0},"metadata":{{"x":{0}}}}})", deep), {{"spec"}}));
  for (const char* text : {"", "[]", "{}", "7", R"({"metadata":{"name":)"}) {
    EXPECT_THAT(kube::ReadObject(text), FailsWith("sent no object")) << text;
  }
}

TEST(ParsePartTest, GivesWhatThePathNamesOrNull) {
  constexpr std::string_view kText = R"({"a":{"b":[1,{"c":2}],"d":"e"},"f":3})";
  for (const char* path : {"", "a", "a.b", "a.d", "f", "g", "a.b.c", "f.g"})
    EXPECT_EQ(json::ParsePart(kText, path).value(), json::At(json::Parse(kText).value(), path)) << path;
  EXPECT_THAT(json::ParsePart(R"({"a":1,)", "a"), test::FailsWith("invalid JSON"));
}

TEST(SecretTest, OnlyOurAnnotationsAndOlmsAreKept) {
  const TextMap kept = {{"olm.owner", ""},
                        {"chandler.dev/a", ""},
                        {"olm.operatorframework.io/a", ""},
                        {"operators.coreos.com/a", ""}};
  kube::Object secret = {.annotations = kept};
  for (const char* key : {"kubectl.kubernetes.io/last-applied-configuration", "note", "notchandler.dev/a",
                          "chandler.dev.example.com/a", "olm.example.com/a"}) {
    secret.annotations[key] = "data";
  }
  watcher::RedactSecret(secret);
  EXPECT_EQ(secret.annotations, kept);
}

TEST(ConditionsTest, TheTimeMovesOnlyWithTheStatusAndAllSurvivesJson) {
  using conditions::Truth;
  conditions::Conditions all;
  conditions::Set(all, {"A", Truth::kTrue, "First"}, absl::FromUnixMillis(1500));
  conditions::Set(all, {"B", Truth::kTrue, "First"}, absl::FromUnixSeconds(2));
  conditions::Set(all, {"A", Truth::kTrue, "Second", "text", 4}, absl::FromUnixSeconds(3));
  conditions::Set(all, {"B", Truth::kUnknown, "Second"}, absl::FromUnixSeconds(3));
  EXPECT_EQ(all, (conditions::Conditions{{"A", Truth::kTrue, "Second", "text", 4, absl::FromUnixSeconds(1)},
                                         {"B", Truth::kUnknown, "Second", "", 0, absl::FromUnixSeconds(3)}}));
  EXPECT_EQ(conditions::FromJson(conditions::ToJson(all)), all);
}

TEST(ConditionsTest, ALongMessageIsCutBetweenCharacters) {
  for (std::string message : {"", "x", "xx"}) {
    while (message.size() < 40'000) message += "€";
    conditions::Conditions all;
    conditions::Set(all, {.type = "A", .message = message}, absl::UnixEpoch());
    EXPECT_LE(all[0].message.size(), 32'768);
    EXPECT_THAT(all[0].message, testing::EndsWith("€\n\n... [message truncated]"));
  }
}

std::string AwkwardText(std::mt19937& random) {
  static const std::vector<std::string> pieces = {
      "a",      "\"",     "\\",         "/", "\n", "\t", std::string(1, '\0'), "\x7f", "\u0085", "\u009f",
      "\u2028", "\uffff", "\U0001F600", "<", ": ", " #"};
  std::string text;
  while (random() % 4 != 0) text += pieces[random() % pieces.size()];
  return text;
}

json::Value AwkwardValue(std::mt19937& random, int depth) {
  const auto number = static_cast<int32_t>(random());
  const unsigned kind = random() % (depth == 0 ? 5 : 8);
  if (kind == 0) return nullptr;
  if (kind == 1) return number > 0;
  if (kind == 2) return int64_t{number} * number;
  if (kind == 3) return number + 0.5;
  if (kind == 4) return json::Value(AwkwardText(random));
  json::Value items = kind == 5 ? json::Value(json::Array()) : json::Value(json::Object());
  while (random() % 4 != 0) {
    json::Value item = AwkwardValue(random, depth - 1);
    if (kind == 5) {
      items.as_array().push_back(std::move(item));
    } else {
      items.as_object()[AwkwardText(random)] = std::move(item);
    }
  }
  return items;
}

TEST(SerializeTest, AnyValueReadsBackTheSameAsJsonAndAsYaml) {
  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    const json::Value value = json::Object{{"k", AwkwardValue(random, 3)}};
    for (const json::Escapes escapes :
         {json::Escapes::kRequired, json::Escapes::kHtml, json::Escapes::kYamlSafe}) {
      ASSERT_EQ(json::Parse(json::Serialize(value, {escapes})).value(), value);
    }
    // The API server reads an apply body as YAML.
    ASSERT_EQ(json::ParseDocument("--- # YAML\n" + json::Serialize(value)).value(), value);
  }
}

}  // namespace
}  // namespace chandler
