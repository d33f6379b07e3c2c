#include "libs/common/base/digest.h"
#include "services/resolver/bundle/render.h"
#include "tests/conformance/bundle/expectation.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/paths.h"

namespace chandler::bundle {
namespace {

bool MayBeExtra(const json::Value& value) {
  if (value.is_object())
    return std::ranges::all_of(value.get_object(), [](const auto& m) { return MayBeExtra(m.value()); });
  return value.is_null() || value == false || value == 0 || value == "" || value == json::Array();
}

bool MayBeLeftOut(std::string_view key, const json::Value& value) {
  return value.is_null() || value == json::Array() ||
         ((key == "strategy" || key == "resources") && value == json::Object());
}

void ExpectSame(const json::Value& got, const json::Value& want, const std::string& path) {
  if (got.is_object() && want.is_object()) {
    for (const auto& [key, value] : want.get_object()) {
      const std::string child = fmt::format("{}.{}", path, std::string_view(key));
      if (const json::Value* found = got.get_object().if_contains(key)) {
        ExpectSame(*found, value, child);
      } else {
        EXPECT_TRUE(MayBeLeftOut(key, value)) << child << " is missing";
      }
    }
    for (const auto& [key, value] : got.get_object()) {
      EXPECT_TRUE(want.get_object().contains(key) || MayBeExtra(value)) << path << " has the extra " << key;
    }
  } else if (got.is_array() && want.is_array() && got.get_array().size() == want.get_array().size()) {
    for (size_t i = 0; i < got.get_array().size(); ++i)
      ExpectSame(got.at(i), want.at(i), fmt::format("{}.{}", path, i));
  } else {
    EXPECT_EQ(json::Serialize(got), json::Serialize(want)) << path;
  }
}

std::string Identity(const json::Value& object) {
  return fmt::format("{} {}/{}", json::Text(object, "kind"), json::Text(object, "metadata.namespace"),
                     json::Text(object, "metadata.name"));
}

void ExpectObjects(std::vector<json::Value> objects, const json::Array& recorded) {
  std::map<std::string, json::Value> rendered;
  for (json::Value& object : objects) {
    json::Edit(object).erase("status");
    if (json::Text(object, "kind") == "CustomResourceDefinition") {
      json::Value& versions = json::Edit(object, "spec")["versions"];
      versions = "sha256:" + Sha256Hex(json::Serialize(versions, {.escapes = json::Escapes::kRequired}));
    }
    EXPECT_TRUE(rendered.emplace(Identity(object), object).second)
        << Identity(object) << " is rendered twice";
  }
  for (const json::Value& want : recorded) {
    const auto got = rendered.extract(Identity(want));
    ASSERT_FALSE(got.empty()) << Identity(want) << " is missing";
    ExpectSame(got.mapped(), want, got.key());
  }
  for (const auto& [identity, object] : rendered) ADD_FAILURE() << identity << " is extra";
}

absl::StatusOr<std::vector<json::Value>> RenderCase(const json::Value& input) {
  ASSIGN_OR_RETURN(const Bundle bundle, Bundle::Read(test::SharedPath(json::Text(input, "bundle"))));
  const bool openshift = json::Text(input, "certProvider") == "openshift-service-ca";
  return Render(bundle, json::Text(input, "namespace"), json::At(input, "config"),
                openshift ? CertificateProvider::kOpenShiftServiceCa : CertificateProvider::kCertManager);
}

TEST(RenderConformanceTest, AgreesWithEveryRecordedCase) {
  SKIP_WITHOUT_SHARED();
  constexpr std::string_view kTerminal = "terminal error: ";
  const std::vector<json::Value> cases = test::ConformanceCases("render");
  ASSERT_FALSE(cases.empty());
  for (const json::Value& recorded : cases) {
    SCOPED_TRACE(json::Text(recorded, "id"));
    const json::Value& want = Expectation(recorded);
    if (want.is_null()) continue;
    absl::StatusOr<std::vector<json::Value>> objects = RenderCase(json::At(recorded, "input"));
    if (const std::string_view error = json::Text(want, "error"); !error.empty()) {
      const bool terminal = error.starts_with(kTerminal);
      EXPECT_THAT(objects.status(), test::FailsWith(error.substr(terminal ? kTerminal.size() : 0)));
      EXPECT_EQ(objects.status().code(),
                terminal ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kFailedPrecondition);
    } else if (objects.ok()) {
      ExpectObjects(*std::move(objects), json::Items(want, "objects"));
    } else {
      ADD_FAILURE() << objects.status();
    }
  }
}

}  // namespace
}  // namespace chandler::bundle
