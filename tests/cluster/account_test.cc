#include "tests/cluster/extension_fixture.h"

namespace chandler::test {
namespace {

class AccountTest : public ExtensionTest {
 protected:
  static constexpr std::string_view kConfined = "{serviceAccount: {name: installer}}";

  kube::Ref Grant() const {
    return {{"rbac.authorization.k8s.io", "v1", "ClusterRoleBinding"}, "", name + "-installer"};
  }
};

TEST_F(AccountTest, NothingIsAppliedUntilTheAccountExistsAndHasEveryRight) {
  Serve({Sample("1.0.0")});
  ASSERT_TRUE(AwaitCondition(Request("{}", kConfined), "Progressing", "True Retrying",
                             R"(service account "installer" not found in namespace )" + Quote(name)));
  ASSERT_OK(CreateAccount(name, "installer"));
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying", "lacks rights"));
  const std::string message = ConditionOf(GetObject(Extension()), "Progressing");
  for (const std::string& right :
       {"configmaps " + Quote(name) + " in namespace " + name + ": create, delete, get, patch",
        "deployments.apps " + Quote(name),
        "customresourcedefinitions.apiextensions.k8s.io " + Quote(Crd().name),
        "widgets." + name + ".example.com: get, list, watch", std::string("clear spec.serviceAccount")}) {
    EXPECT_THAT(message, testing::HasSubstr(right));
  }
  EXPECT_THAT(OwnedObjects(name), testing::IsEmpty());
  ASSERT_OK(GrantEverything(name, "installer"));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
}

TEST_F(AccountTest, ARolloutThatHasWaitedNoticesThatItsAccountIsGone) {
  ASSERT_OK(CreateAccount(name, "installer"));
  ASSERT_OK(GrantEverything(name, "installer"));
  Serve({NeverReady(Sample("1.0.0"))});
  ASSERT_TRUE(AwaitCondition(Request("{}", kConfined), "Available", "False ProbeFailure"));
  ASSERT_OK(DeleteObject(Namespaced("v1", "ServiceAccount", "installer")));
  ASSERT_OK(DeleteObject(ConfigMap()));
  EXPECT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying", R"("installer" not found)"));
  EXPECT_EQ(UidOf(ConfigMap()), "absent");
  ASSERT_OK(CreateAccount(name, "installer"));
  EXPECT_TRUE(AwaitPresent(ConfigMap()));
}

TEST_F(AccountTest, AnUpgradeAsksNothingTwiceAndWritesEachObjectOnce) {
  ASSERT_OK(CreateAccount(name, "installer"));
  ASSERT_OK(GrantEverything(name, "installer"));
  ASSERT_TRUE(Install({Sample("1.0.0")}, kConfined));
  ASSERT_TRUE(AwaitQuiet());
  const AuditMark mark;
  Serve({Sample("1.0.0"), Sample("1.1.0")});
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.1.0"));
  ASSERT_TRUE(AwaitCondition(Set(1), "Progressing", "False Archived"));
  const std::vector<std::string> work = mark.Work();
  for (const char* once : {"create selfsubjectrulesreviews", "patch configmaps", "patch roles",
                           "patch clusterroles", "delete roles"})
    EXPECT_THAT(work, testing::Contains(testing::HasSubstr(once)).Times(1)) << once;
  for (const char* never : {"get rolebindings", "get roles", "get clusterroles"})
    EXPECT_THAT(work, testing::Each(testing::Not(testing::HasSubstr(never))));
}

TEST_F(AccountTest, RepairAndUninstallStayConfinedUntilTheFieldIsCleared) {
  ASSERT_OK(CreateAccount(name, "installer"));
  ASSERT_OK(GrantEverything(name, "installer"));
  ASSERT_TRUE(Install({Sample("1.0.0")}, kConfined));
  const auto revoke = [&] {
    EXPECT_OK(DeleteObject(Grant()));
    kube::Call probe = kube::Get(Deployment());
    probe.impersonate.name = "system:serviceaccount:" + name + ":installer";
    return Eventually(
        [&] { return testing::AssertionResult(absl::IsPermissionDenied(Admin().Send(probe).status())); });
  };
  ASSERT_TRUE(revoke());
  ASSERT_OK(DeleteObject(ConfigMap()));
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying", name + ":installer\" cannot"));
  EXPECT_EQ(UidOf(ConfigMap()), "absent");

  ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  EXPECT_NE(UidOf(ConfigMap()), "absent");
  EXPECT_EQ(UidOf(Set(2)), "absent") << "a change of account needs no new revision";

  ASSERT_TRUE(AwaitInstalled(Request("{}", kConfined), "1.0.0"));
  ASSERT_OK(DeleteObject(Extension()));
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying: uninstalling",
                             name + ":installer\" cannot"));
  EXPECT_NE(UidOf(Deployment()), "absent");
  Request();
  ASSERT_TRUE(AwaitGone(Extension()));
  EXPECT_EQ(UidOf(Deployment()), "absent");
}

}  // namespace
}  // namespace chandler::test
