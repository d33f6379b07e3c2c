#pragma once

#include <string>
#include <vector>

#include "tests/cluster/extension_fixture.h"

namespace chandler::test {

// Writes what OLM v1 would have left, while a Lease of OLM's holds the resolver back.
class OlmV1Test : public ExtensionTest {
 protected:
  using Objects = std::vector<json::Value>;

  void SetUp() override;
  void TearDown() override;
  void StartOlm();
  void StopOlm();

  // An extension of the package of its name, with OLM's finalizers. `installed` is a version, or "".
  kube::Ref OlmExtension(const std::string& extension, std::string_view installed,
                         std::string_view source = "{}", std::string_view spec = "{}");

  // What OLM v1 renders from a sample bundle. The first call for a version also pushes it.
  Objects Rendered(SampleBundle& bundle) const;

  // Stores a release of `bundle` as the Helm runtime does, in chunks of `chunk_size` bytes. Returns its
  // index.
  static kube::Ref StoreRelease(const SampleBundle& bundle, const Objects& objects, int number,
                                std::string_view status, const std::string& ns = "olmv1-system",
                                size_t chunk_size = 1'040'384);
  static void ApplyAsHelm(const std::string& extension, const Objects& objects);

  // Makes a revision as the revision runtime does, and gives it the objects.
  void ApplyAsRevision(const SampleBundle& bundle, const Objects& objects, int number, bool succeeded);

  // Each object's uid, and for a Deployment its generation and pod template too.
  static std::vector<std::string> Fingerprints(const Objects& objects);

  // Until the extension is Chandler's and its revision has been applied and is ready.
  static testing::AssertionResult AwaitTakenOver(const kube::Ref& extension, std::string_view version);
};

// Creates the object, or merges it into the one that exists, under the Helm runtime's field manager.
void WriteAsOlm(const json::Value& object);

json::Array ControlledBy(const kube::Ref& owner);

}  // namespace chandler::test
