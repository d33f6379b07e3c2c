#include <cstdlib>

#include "libs/common/json/documents.h"
#include "services/resolver/bundle/crd_upgrade.h"
#include "services/resolver/bundle/quantity.h"
#include "services/resolver/bundle/render.h"

// Any text is tried as a quantity, and, cut at NUL bytes, as manifests, a configuration and properties.
// A canonical quantity is stable, and no CRD is an unsafe upgrade of itself.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace bundle = chandler::bundle;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (const auto quantity = bundle::CanonicalQuantity(text)) {
    if (bundle::CanonicalQuantity(*quantity).value_or(*quantity) != *quantity) std::abort();
  }

  std::vector<std::string_view> parts = chandler::Split(text, '\0');
  parts.resize(3);
  const auto read = bundle::Bundle::FromFiles(
      {{"manifests/all", std::string(parts[0])},
       {"metadata/annotations.yaml", "annotations: {operators.operatorframework.io.bundle.package.v1: p}"},
       {"metadata/properties.yaml", std::string(parts[2])}});
  if (!read.ok()) return 0;
  const auto objects =
      bundle::Render(*read, "home", chandler::json::ParseDocument(parts[1]).value_or(nullptr),
                     bundle::CertificateProvider::kCertManager);
  if (!objects.ok() && !absl::IsInvalidArgument(objects.status()) &&
      !absl::IsFailedPrecondition(objects.status()))
    std::abort();
  for (const chandler::json::Value& crd : read->crds()) {
    const auto problems = bundle::FindCrdProblems(crd, crd);
    if (problems.ok() && !problems->empty()) std::abort();
    bundle::FindCrdProblems(read->crds().front(), crd).IgnoreError();
  }
  return 0;
}
