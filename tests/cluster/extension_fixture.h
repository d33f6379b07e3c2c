#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/json/documents.h"
#include "tests/support/base/port.h"
#include "tests/support/base/yaml.h"
#include "tests/support/cluster/objects.h"
#include "tests/support/cluster/samples.h"

namespace chandler::test {

// Gives each test a name of its own, for its namespace, package, catalog and extension, and removes the
// test's extensions and catalogs afterwards.
class ExtensionTest : public ClusterTest {
 protected:
  void SetUp() override;
  void TearDown() override;

  // A bundle of the test's package, with a ConfigMap named after it.
  SampleBundle Sample(std::string version) const;

  // Creates or updates a catalog that the test's extensions select. `spec` is YAML, merged into its spec.
  kube::Ref ServeImage(const std::string& catalog_name, const std::string& image,
                       std::string_view spec = "{}");
  // Makes these the content of the test's own catalog, and returns once it serves them.
  void Serve(const std::vector<SampleBundle>& bundles, std::string_view extra_blobs = "");

  // Creates or updates an extension. `source` is merged into spec.source.catalog and `spec` into spec.
  kube::Ref Request(std::string_view source = "{}", std::string_view spec = "{}") {
    return RequestAs(name, source, spec);
  }
  kube::Ref RequestAs(const std::string& extension_name, std::string_view source,
                      std::string_view spec = "{}");

  // Serves `bundles`, requests the package and waits until the last of them is installed.
  testing::AssertionResult Install(const std::vector<SampleBundle>& bundles, std::string_view spec = "{}");

  kube::Ref Extension() const { return ExtensionRef(name); }
  kube::Ref Set(int number) const;
  kube::Ref Namespaced(std::string_view api_version, std::string_view kind,
                       const std::string& object_name = "") const;
  kube::Ref ConfigMap() const { return Namespaced("v1", "ConfigMap"); }
  kube::Ref Deployment() const { return Namespaced("apps/v1", "Deployment"); }
  kube::Ref Crd() const { return {kube::kCrdKind, "", "widgets." + name + ".example.com"}; }
  // Creates an instance of the sample CRD.
  kube::Ref CreateWidget(std::string_view metadata = "{}");

  std::string name;
};

// Pushes `bundle` with `csv_spec`, in YAML, merged into its CSV's spec, and with more files by path.
SampleBundle Customised(SampleBundle bundle, std::string_view csv_spec, const TextMap& files = {});
SampleBundle NeverReady(SampleBundle bundle);

// With that many more ConfigMaps of 1 MB.
SampleBundle Enlarged(SampleBundle bundle, int megabytes);

// A CRD of group PACKAGE.example.com. `versions` is a YAML list.
std::string CrdManifest(std::string_view package, std::string_view kind, std::string_view versions);
// One entry of that list. `properties` is YAML in flow style, without its braces.
std::string CrdVersion(std::string_view version, std::string_view properties, bool storage = true,
                       bool served = true);

// A CRD that takes any content, in place of a third party's, until the test ends.
absl::Status ApplyStandInCrd(const kube::Gvk& gvk, bool namespaced = true);

// Until that version is installed and has rolled out, for the extension's present spec.
testing::AssertionResult AwaitInstalled(const kube::Ref& extension, std::string_view version);
testing::AssertionResult AwaitPresent(const kube::Ref& ref);
testing::AssertionResult AwaitEvent(const kube::Ref& subject, std::string_view reason,
                                    std::string_view part = "");

// Until Chandler has made no request but watches and Lease renewals for that long.
testing::AssertionResult AwaitQuiet(int seconds = 1);

// "KIND NAME" of the objects of the usual kinds that carry the extension's owner labels, sorted.
std::vector<std::string> OwnedObjects(const std::string& extension_name);

std::string UidOf(const kube::Ref& ref);

// `policy` is a propagationPolicy.
absl::Status DeleteWith(const kube::Ref& ref, std::string_view policy);

absl::Status CreateAccount(const std::string& ns, const std::string& account);

// Binds the account to cluster-admin, by the ClusterRoleBinding NAMESPACE-ACCOUNT.
absl::Status GrantEverything(const std::string& ns, const std::string& account);

}  // namespace chandler::test
