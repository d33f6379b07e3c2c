#include <rapidcheck.h>

#include "libs/common/base/files.h"
#include "services/resolver/bundle/quantity.h"
#include "tests/unit/bundle/sample.h"

namespace chandler::bundle {
namespace {

TEST(BundleTest, TellsWhatItIsAndWhatItNeeds) {
  const Bundle plain = Sample().Read().value();
  EXPECT_EQ(plain.package(), "sample");
  EXPECT_EQ(plain.csv_name(), "sample.v1.2.3");
  EXPECT_EQ(plain.version(), "1.2.3");
  EXPECT_FALSE(plain.HasWebhooks() || plain.MentionsOperatorCondition());
  const Bundle needy =
      Sample()
          .Set("spec.webhookdefinitions", "[{}]")
          .Set("spec.install.spec.permissions", "[{rules: [{resources: [operatorconditions]}]}]")
          .Set("spec.nativeAPIs", "[{group: apps, version: v1, kind: Deployment}]")
          .Set("spec.customresourcedefinitions.required", "[{name: cats.pets.test, version: v2, kind: Cat}]")
          .Read()
          .value();
  EXPECT_TRUE(needy.HasWebhooks() && needy.MentionsOperatorCondition());
  EXPECT_THAT(needy.RequiredApis(), testing::ElementsAre("Cat.v2.pets.test", "Deployment.v1.apps"));
}

TEST(BundleTest, MinKubeVersionIgnoresVendorSuffixes) {
  const Bundle bundle = Sample().Set("spec.minKubeVersion", "1.30.2-0").Read().value();
  EXPECT_OK(bundle.CheckKubeVersion("v1.30.2-eks-1"));
  EXPECT_OK(bundle.CheckKubeVersion("v1.100.0+k3s1"));
  EXPECT_THAT(bundle.CheckKubeVersion("v1.30.1"), FailsWith(R"(minKubeVersion is "1.30.2-0")"));
  EXPECT_THAT(Sample().Set("spec.minKubeVersion", "new").Read()->CheckKubeVersion("v1.30.1"),
              FailsWith("is not a version"));
  EXPECT_OK(Sample().Read()->CheckKubeVersion("v1.0.0"));
}

TEST(BundleTest, PropertiesOfTheFileFollowThoseOfTheAnnotation) {
  const Bundle bundle =
      Sample()
          .Set("metadata.annotations", R"({olm.properties: '[{"value": {"z": 1, "a": 2}, "type": "x"}]'})")
          .Add("metadata/properties.yaml", "properties: [{type: x, value: {z: '>1', a: 2}}]")
          .Read()
          .value();
  EXPECT_EQ(bundle.properties(),
            R"([{"type":"x","value":{"z":1,"a":2}},{"type":"x","value":{"a":2,"z":"\u003e1"}}])");
}

TEST(BundleTest, MalformedContentIsRefusedWithItsPlace) {
  const std::vector<std::pair<Sample, std::string>> cases = {
      {Sample().Add("manifests/other.json", json::Serialize(Sample().csv)),
       R"(in "manifests/csv.json" and "manifests/other.json")"},
      {Sample().Add("manifests/a",
                    "{apiVersion: apiextensions.k8s.io/v1beta1, kind: CustomResourceDefinition}"),
       "only apiextensions.k8s.io/v1"},
      {Sample().Set("apiVersion", "other.test/v1"), "foreign apiVersion"},
      {Sample().Add("manifests/a", "- a list"),
       R"(error parsing objects in "manifests/a": a document is not an object)"},
      {Sample().Add("manifests/a", "a: 1\nb: ["), R"("manifests/a": line )"},
      {Sample().Deploy("app", "{containers: [{env: [{value: 1}]}]}"),
       R"(containers.0.env.0.value": got number, want string)"},
      {Sample().Deploy("app", "{overhead: {cpu: lots}}"), R"("lots" is not a quantity)"},
      {Sample().Deploy("app", "{priority: 3000000000}"), "out of range"},
      {Sample().Set("metadata.annotations", "{olm.properties: nonsense}"),
       "failed to unmarshal csv.metadata.annotations['olm.properties']"},
      {Sample().Add("metadata/properties.yaml", "properties: 1"),
       "failed to unmarshal metadata/properties.yaml"},
      {Sample{.files = {}}, "metadata/annotations.yaml: no such file"},
      {Sample().Add("manifests/a", std::string(kMaxBundleBytes, ' ')), "the bundle is larger than"},
  };
  for (const auto& [sample, want] : cases) {
    const absl::Status status = sample.Read().status();
    EXPECT_THAT(status, FailsWith(want));
    EXPECT_TRUE(absl::IsFailedPrecondition(status)) << status;
  }
}

TEST(BundleTest, AFolderReadsLikeItsFiles) {
  const TempDir folder = TempDir::Create().value();
  const Sample sample = Sample().Add("manifests/list",
                                     "\xEF\xBB\xBF# Saved on Windows\r\n---\r\napiVersion: v1\r\nkind: "
                                     "SecretList\r\nitems:\r\n- metadata: {name: s}\r\n");
  for (const auto& [path, content] : sample.Files()) ASSERT_OK(WriteFile(folder.path() / path, content));
  const Bundle bundle = Bundle::Read(folder.path()).value();
  EXPECT_EQ(bundle.csv(), sample.Read()->csv());
  EXPECT_JSON(bundle.other_objects().at(0), "{apiVersion: v1, kind: Secret, metadata: {name: s}}");

  std::filesystem::create_symlink("nowhere", folder.path() / "manifests/link");
  EXPECT_THAT(Bundle::Read(folder.path()), FailsWith(R"("manifests/link" is not a file)"));
  EXPECT_TRUE(absl::IsNotFound(Bundle::Read(folder.path() / "absent").status()));
}

TEST(QuantityTest, TakesTheLargestSuffixOfItsFamily) {
  const TextMap cases = {{"1", "1"},
                         {"0.5", "500m"},
                         {"1000M", "1G"},
                         {"1024Mi", "1Gi"},
                         {"1.5Gi", "1536Mi"},
                         {"0Gi", "0"},
                         {"-0", "0"},
                         {"+.1", "100m"},
                         {"1500", "1500"},
                         {"2000", "2k"},
                         {"0.5Ki", "512"},
                         {"1.1Ki", "1126400m"},
                         {"1000Ki", "1000Ki"},
                         {"12e6", "12e6"},
                         {"1e4", "10e3"},
                         {"1E-3", "1e-3"},
                         {"1E", "1E"},
                         {"1000E", "1000E"},
                         {"-1.5", "-1500m"},
                         {"0.0000000001", "1n"},
                         {"0.9999999999", "1"},
                         {"16Ei", "9223372036854775807"}};
  for (const auto& [text, want] : cases) EXPECT_EQ(CanonicalQuantity(text), want) << text;
  for (const std::string_view text : {"", ".", "Mi", "1K", "1mi", "1 Gi", "1e", "1e3Ki", "1e99999"}) {
    EXPECT_EQ(CanonicalQuantity(text), std::nullopt) << text;
  }
}

TEST(QuantityTest, EqualAmountsGetOneStableForm) {
  EXPECT_TRUE(rc::check([](uint32_t n) {
    const std::optional<std::string> decimal = CanonicalQuantity(fmt::format("{}m", n));
    const std::optional<std::string> binary = CanonicalQuantity(fmt::format("{}Mi", n));
    return decimal == CanonicalQuantity(fmt::format("{}.{:03}", n / 1000, n % 1000)) &&
           binary == CanonicalQuantity(fmt::format("{}Ki", n * uint64_t{1024})) &&
           decimal == CanonicalQuantity(decimal.value()) && binary == CanonicalQuantity(binary.value());
  }));
}

}  // namespace
}  // namespace chandler::bundle
