#include <csignal>
#include <deque>

#include <absl/cleanup/cleanup.h>
#include <grpcpp/create_channel.h>

#include "chandler/watcher/v1/watcher.grpc.pb.h"
#include "libs/common/base/files.h"
#include "libs/common/controller/leader.h"
#include "libs/common/mirror/store.h"
#include "libs/common/server/convert.h"
#include "tests/support/cluster/channel.h"
#include "tests/support/cluster/objects.h"

namespace chandler::test::watching {
namespace {

namespace v1 = watcher::v1;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const kube::Gvk kConfigMap = {"", "v1", "ConfigMap"};

// One Watch call on a connection of its own, read only when asked.
class Subscriber {
 public:
  explicit Subscriber(const v1::WatchRequest& request) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);  // Keeps what gRPC reads ahead small.
    stub_ = v1::WatcherService::NewStub(ChannelTo("watcher", arguments));
    context_.set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(1));
    stream_ = stub_->Watch(&context_, request);
  }
  ~Subscriber() { context_.TryCancel(); }

  // Reads at least one response.
  absl::Status ReadUntil(const std::function<bool()>& done) {
    do {
      if (!stream_->Read(&last)) return server::FromGrpc(stream_->Finish());
      store.Take(last);
      snapshots += last.starts_snapshot() ? 1 : 0;
      bytes += last.SerializeAsString();
      for (const v1::Change& change : last.changes())
        changes.push_back((change.deleted() ? "-" : "+") + change.metadata().name());
    } while (!done());
    return absl::OkStatus();
  }
  absl::Status Reach(v1::State state = v1::STATE_CURRENT) {
    return ReadUntil([&] { return last.state() == state; });
  }
  absl::Status See(const std::string& change) {
    return ReadUntil([&] { return std::ranges::count(changes, change) > 0; });
  }

  mirror::Store store;
  v1::WatchResponse last;
  std::vector<std::string> changes;  // "+NAME" or "-NAME".
  std::string bytes;
  int snapshots = 0;

 private:
  std::unique_ptr<v1::WatcherService::Stub> stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::WatchResponse>> stream_;
};

// Each test has a namespace of its own.
class WatcherTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    static int count = 0;
    ns_ = fmt::format("watched-{}", ++count);
    ASSERT_OK(Apply(fmt::format("{{apiVersion: v1, kind: Namespace, metadata: {{name: {}}}}}", ns_)));
    request_.set_kind("ConfigMap");
    request_.set_namespace_(ns_);
    request_.add_fields("data.kept");
  }

  kube::Ref MapRef(const std::string& name) const { return {kConfigMap, ns_, name}; }

  kube::Call PutCall(const std::string& name, const std::string& value, std::string_view version = "") const {
    return kube::Apply(
        MapRef(name),
        json::Serialize(json::Object{{"apiVersion", "v1"},
                                     {"kind", "ConfigMap"},
                                     {"metadata", json::Object{{"name", name}, {"resourceVersion", version}}},
                                     {"data", json::Object{{"kept", value}, {"other", "unwanted"}}}}),
        "writer");
  }
  void Put(const std::string& name, const std::string& value = "1") const {
    ASSERT_OK(Admin().Send(PutCall(name, value)));
  }

  static ptrdiff_t CountOf(const AuditMark& mark, std::string_view part) {
    return std::ranges::count_if(mark.Requests(), [&](const std::string& request) {
      return request.starts_with("watcher") && request.find(part) != std::string::npos;
    });
  }

  std::string ns_;
  v1::WatchRequest request_;
};

TEST_F(WatcherTest, SendsASnapshotAndThenChangesWithOnlyTheFieldsAskedFor) {
  Put("a");
  Subscriber values(request_);
  ASSERT_OK(values.Reach());
  request_.clear_fields();
  request_.set_field_manager("writer");
  Subscriber owners(request_);
  ASSERT_OK(owners.Reach());
  Put("b", "2");
  ASSERT_OK(DeleteObject(MapRef("a")));
  for (Subscriber* subscriber : {&values, &owners}) {
    ASSERT_OK(subscriber->See("-a"));
    EXPECT_THAT(subscriber->changes, testing::UnorderedElementsAre("+a", "+b", "-a"));
    EXPECT_EQ(subscriber->snapshots, 1);
    EXPECT_THAT(subscriber->bytes, Not(HasSubstr("unwanted")));
  }
  EXPECT_EQ(values.store.Find("b", ns_)->fields, R"({"data":{"kept":"2"}})");
  EXPECT_EQ(owners.store.Find("b", ns_)->fields, "");
  EXPECT_THAT(owners.store.Find("b", ns_)->managed_fields, HasSubstr("f:kept"));
}

TEST_F(WatcherTest, ManySubscribersShareOnePagedListAndOneWatch) {
  std::vector<kube::Call> calls;
  calls.reserve(120);
  for (int i = 0; i < 120; ++i) calls.push_back(PutCall(std::to_string(i), std::string(10'000, 'x')));
  for (const auto& result : Admin().SendAll(std::move(calls))) ASSERT_OK(result);
  const AuditMark mark;
  std::deque<Subscriber> subscribers;
  for (int i = 0; i < 10; ++i) ASSERT_OK(subscribers.emplace_back(request_).Reach());
  Put("last");
  for (Subscriber& subscriber : subscribers) {
    ASSERT_OK(subscriber.See("+last"));
    EXPECT_EQ(subscriber.store.All().size(), 121);
  }
  EXPECT_EQ(CountOf(mark, "list configmaps"), 2);
  EXPECT_EQ(CountOf(mark, "watch configmaps"), 1);
}

TEST_F(WatcherTest, ATokenResumesInItsOwnProcessAndGivesASnapshotInAnother) {
  Put("a");
  Put("b");
  Subscriber first(request_);
  ASSERT_OK(first.Reach());
  request_.set_resume_token(first.last.resume_token());
  ASSERT_OK(DeleteObject(MapRef("a")));
  Subscriber resumed(request_);
  ASSERT_OK(resumed.See("-a"));
  EXPECT_THAT(resumed.changes, ElementsAre("-a"));
  EXPECT_EQ(resumed.snapshots, 0);

  Restart("watcher");
  EXPECT_TRUE(absl::IsUnavailable(resumed.Reach(v1::STATE_ABSENT)));
  Subscriber later(request_);
  ASSERT_OK(later.Reach());
  EXPECT_THAT(later.changes, ElementsAre("+b"));
  EXPECT_EQ(later.snapshots, 1);
}

TEST_F(WatcherTest, AReaderThatStopsDelaysNobodyAndThenGetsMergedChanges) {
  Subscriber slow(request_);
  Subscriber quick(request_);
  ASSERT_OK(slow.Reach());
  ASSERT_OK(quick.Reach());
  for (size_t i = 1; i <= 30; ++i) {
    Put("big", std::string(200'000 + i, 'x'));
    ASSERT_OK(quick.ReadUntil([&] { return quick.changes.size() == i; }));
  }
  Put("last");
  ASSERT_OK(slow.See("+last"));
  EXPECT_LT(slow.changes.size(), 15);
  EXPECT_EQ(slow.store.Find("big", ns_)->fields.size(), quick.store.Find("big", ns_)->fields.size());
}

TEST_F(WatcherTest, AKindAppearsVanishesAndReappearsAndIsNotPolledWhileAbsent) {
  request_.set_group("watched.example.com");
  request_.set_kind("Gadget");
  request_.set_fields(0, "size");
  std::optional<Subscriber> gadgets(request_);
  ASSERT_OK(gadgets->Reach(v1::STATE_ABSENT));
  absl::SleepFor(absl::Seconds(7));  // The watcher allows discovery this long to catch up.
  const AuditMark mark;
  absl::SleepFor(absl::Seconds(3.5));  // Longer than any of its retry delays.
  EXPECT_EQ(CountOf(mark, "watched.example.com"), 0);
  for (const std::string version : {"v1", "v2"}) {
    ASSERT_OK(Apply(fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: gadgets.watched.example.com}}
spec:
  group: watched.example.com
  scope: Namespaced
  names: {{kind: Gadget, plural: gadgets}}
  versions:
    - {{name: {0}, served: true, storage: true,
       schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}
---
{{apiVersion: watched.example.com/{0}, kind: Gadget, metadata: {{name: {0}, namespace: {1}}}, size: 1e20}}
)",
                                version, ns_)));
    if (version ==
        "v1") {  // The caller's rights to the kind itself could not be checked while it was absent.
      EXPECT_THAT(gadgets->See("+v1"), FailsWith("call again"));
      gadgets.emplace(request_);
    }
    ASSERT_OK(gadgets->See("+" + version));
    EXPECT_EQ(gadgets->store.Find(version, ns_)->fields, R"({"size":100000000000000000000})");
    const kube::Ref crd = {kube::kCrdKind, "", "gadgets.watched.example.com"};
    ASSERT_OK(DeleteObject(crd));
    ASSERT_OK(gadgets->Reach(v1::STATE_ABSENT));
    EXPECT_THAT(gadgets->store.All(), IsEmpty());
    ASSERT_TRUE(AwaitGone(crd));
  }
  EXPECT_GT(CountOf(mark, "watched.example.com"), 0);
}

TEST_F(WatcherTest, ADeletionMissedDuringAnOutageIsDerivedAfterThe410) {
  Put("doomed");
  Put("kept");
  Subscriber subscriber(request_);
  ASSERT_OK(subscriber.Reach());
  // Moves the cluster past the watch's position.
  ASSERT_OK(Patch({{"", "v1", "Namespace"}, "", ns_}, "metadata: {labels: {moved: 'on'}}"));
  Kill("kube-apiserver");
  EXPECT_OK(subscriber.Reach(v1::STATE_STALE));
  {
    const pid_t pid = std::stoi(ReadFile(ClusterDir() / "watcher.pid").value());
    ASSERT_EQ(kill(pid, SIGSTOP), 0);
    const absl::Cleanup resume = [pid] { kill(pid, SIGCONT); };
    Start("kube-apiserver");
    ASSERT_OK(DeleteObject(MapRef("doomed")));
  }
  ASSERT_OK(subscriber.Reach());
  EXPECT_THAT(subscriber.changes, testing::UnorderedElementsAre("+doomed", "+kept", "-doomed"));
  EXPECT_THAT(ReadFile(ClusterDir() / "watcher.log").value(),
              HasSubstr("ConfigMap: too old resource version"));
}

TEST_F(WatcherTest, AConfigMapsContentReachesOnlyThoseWhoAskForIt) {
  ASSERT_OK(Apply(fmt::format(
      "{{apiVersion: v1, kind: ConfigMap, data: {{a: hunter2}}, metadata: {{name: m, namespace: {}, "
      "annotations: {{kept: x, {}: hunter2}}}}}}",
      ns_, kube::kLastAppliedAnnotation)));
  const kube::Ref map = {{"", "v1", "ConfigMap"}, ns_, "m"};
  const mirror::Mirror mirror(ChannelTo("watcher"), {map.gvk, ns_});
  ASSERT_TRUE(mirror.AwaitSynced(absl::Minutes(1)));
  EXPECT_EQ(mirror.Find("m", ns_)->annotations, (TextMap{{"kept", "x"}}));

  kube::Call label = kube::MergePatch(map, R"({"metadata": {"labels": {"a": "b"}}})");
  label.version_only = true;
  const std::string reply = Admin().Send(std::move(label)).value();
  EXPECT_THAT(reply, testing::Not(testing::HasSubstr("hunter2")));
  EXPECT_EQ(kube::ReadObject(reply)->resource_version,
            json::Text(GetObject(map), "metadata.resourceVersion"));
}

TEST_F(WatcherTest, SecretDataNeverTravels) {
  ASSERT_OK(Apply(fmt::format(R"(
apiVersion: v1
kind: Secret
metadata:
  name: s
  namespace: {}
  annotations: {{kubectl.kubernetes.io/last-applied-configuration: hunter2, chandler.dev/note: fine}}
stringData: {{password: hunter2}})",
                              ns_)));
  request_.set_kind("Secret");
  EXPECT_THAT(Subscriber(request_).Reach(), FailsWith("fields must be empty for Secrets"));
  request_.clear_fields();
  request_.set_field_manager("test");
  Subscriber subscriber(request_);
  ASSERT_OK(subscriber.See("+s"));
  ASSERT_OK(Patch({kube::kSecretKind, ns_, "s"}, "metadata: {annotations: {copy: hunter2}}"));
  ASSERT_OK(subscriber.ReadUntil([&] { return subscriber.changes.size() == 2; }));
  EXPECT_EQ(subscriber.store.Find("s", ns_)->annotations, (TextMap{{"chandler.dev/note", "fine"}}));
  EXPECT_THAT(subscriber.bytes, Not(testing::AnyOf(HasSubstr("hunter2"), HasSubstr("aHVudGVyMg"))));
}

TEST_F(WatcherTest, BadRequestsAreRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{}", "kind is required"},
      {R"({"kind": "Pod", "namespace": ".."})", R"(namespace "..")"},
      {R"({"kind": "Pod", "group": "a/b"})", R"(group "a/b")"},
      {R"({"kind": "Pod", "fields": ["spec..a"]})", "not a dotted path"},
      {fmt::format(R"({{"kind": "Pod", "fields": ["{}"]}})", fmt::join(std::vector(33, 0), ".")), "32 parts"},
      {fmt::format(R"({{"kind": "Pod", "fields": ["{}"]}})", fmt::join(std::vector(65, 0), "\",\"")),
       "64 paths"},
      {fmt::format(R"({{"kind": "{}"}})", std::string(70'000, 'x')), "over 64 KiB"},
      {R"({"kind": "Pod", "label_selector": "a in"})", "unable to parse"},
      {R"({"kind": "Pod", "field_selector": "colour=red"})", "colour"},
  };
  for (const auto& [request, error] : cases) {
    const absl::Status status =
        CallRpc("watcher", "chandler.watcher.v1.WatcherService/Watch", request).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    EXPECT_THAT(status, FailsWith(error));
  }
}

TEST_F(WatcherTest, AnApplyOnlyIfAbsentCreatesAndNeverUpdates) {
  ASSERT_OK(Admin().Send(PutCall("once", "first", kube::kOnlyIfAbsent)));
  for (const char* value : {"first", "second"}) {
    EXPECT_TRUE(absl::IsAborted(Admin().Send(PutCall("once", value, kube::kOnlyIfAbsent)).status())) << value;
  }
  EXPECT_EQ(json::Text(GetObject(MapRef("once")), "data.kept"), "first");
}

TEST_F(WatcherTest, AReplicaLeadsOnlyAfterAReleaseAndUntilTheLeaseIsTaken) {
  kube::Config config = kube::LoadConfig(ClusterEnv("KUBECONFIG")).value();
  config.transport.proxy = "";
  const kube::Ref lease = {{"coordination.k8s.io", "v1", "Lease"}, ns_, "lease"};
  const auto until = [](const auto& check) {
    return Eventually([&] { return testing::AssertionResult(check()); });
  };
  const mirror::Channel no_watcher = grpc::CreateChannel("", nullptr);  // Fails every call.
  std::optional<controller::Leader> first(std::in_place, config, no_watcher, ns_, lease.name);
  controller::Leader second(config, no_watcher, ns_, lease.name);
  first->Start("first");
  ASSERT_TRUE(until([&] { return first->leading(); }));
  const std::string taken(json::Text(GetObject(lease), "spec.renewTime"));
  second.Start("second");
  ASSERT_TRUE(Await(lease, [&](const json::Value& l) { return json::Text(l, "spec.renewTime") != taken; }));
  ASSERT_TRUE(until([&] { return second.holder() == "first"; }));
  EXPECT_FALSE(second.leading());

  first.reset();
  EXPECT_NE(json::Text(GetObject(lease), "spec.holderIdentity"), "first");
  ASSERT_TRUE(until([&] { return second.leading(); }));
  EXPECT_EQ(json::Integer(GetObject(lease), "spec.leaseTransitions"), 1);

  ASSERT_OK(Patch(lease, "spec: {holderIdentity: third}"));
  EXPECT_TRUE(until([&] { return !second.leading(); }));
  EXPECT_EQ(json::Text(GetObject(lease), "spec.holderIdentity"), "third");
}

}  // namespace
}  // namespace chandler::test::watching
