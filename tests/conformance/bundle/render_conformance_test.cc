#include "services/resolver/bundle/render.h"
#include "tests/conformance/bundle/comparison.h"
#include "tests/conformance/expectation.h"

namespace chandler::bundle {
namespace {

absl::StatusOr<std::vector<json::Value>> RenderCase(const json::Value& input) {
  ASSIGN_OR_RETURN(const Bundle bundle, Bundle::Read(test::SharedPath(json::Text(input, "bundle"))));
  const bool openshift = json::Text(input, "certProvider") == "openshift-service-ca";
  return Render(bundle, json::Text(input, "namespace"), json::At(input, "config"),
                openshift ? CertificateProvider::kOpenShiftServiceCa : CertificateProvider::kCertManager);
}

TEST(RenderConformanceTest, AgreesWithEveryRecordedCase) {
  SKIP_WITHOUT_SHARED();
  const std::vector<json::Value> cases = test::ConformanceCases("render");
  ASSERT_FALSE(cases.empty());
  for (const json::Value& recorded : cases) {
    SCOPED_TRACE(json::Text(recorded, "id"));
    const json::Value& want = test::Expectation(recorded);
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
