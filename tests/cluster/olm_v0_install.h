#pragma once

#include <string>
#include <vector>

#include "tests/cluster/extension_fixture.h"

namespace chandler::test {

// An operator on the test cluster with the objects, marks and field managers that OLM v0 gives it, and what a
// running OLM v0 would do about changes to it. Every function throws if it fails.
class V0Install {
 public:
  struct Options {
    std::string ns;
    std::string watched;              // Empty for all namespaces.
    std::string subscription = "{}";  // YAML, merged into its spec.
    std::string account;              // The OperatorGroup's.
    std::string csv_spec = "{}";      // YAML, merged into the sample CSV's spec.
    bool with_webhooks = false;       // One for admission, and one for conversion.
  };

  // Installs `bundle`, which is a sample with a CRD and a ConfigMap.
  V0Install(SampleBundle bundle, Options options);

  // Another version of the same operator, pushed for a catalog.
  SampleBundle Bundle(const std::string& version) const;

  // Makes one pass of OLM v0's controllers.
  void Reconcile();

  kube::Ref Csv() const;
  kube::Ref Subscription() const;
  kube::Ref Condition() const;

  // Must keep their uids.
  const std::vector<kube::Ref>& lasting() const { return lasting_; }
  // Must be gone after a move.
  const std::vector<kube::Ref>& generated() const { return generated_; }

  // Whether the operator's account has what its permissions and clusterPermissions grant.
  bool HasItsRights() const;

 private:
  json::Value Create(std::vector<kube::Ref>& list, const std::string& manager, json::Value object);
  json::Value Text(std::string_view yaml) const;
  std::string CsvSpec() const;
  void CreateRbac(const json::Value& csv, const json::Value& copy);
  void CreateWebhooks(const json::Value& csv, json::Value& crd, json::Value& deployment);
  void CreateCondition(const json::Value& csv);
  void ReconcileCondition(const json::Value& csv);

  const SampleBundle bundle_;
  const Options options_;
  std::vector<kube::Ref> lasting_;
  std::vector<kube::Ref> generated_;
  json::Value last_csv_;
};

}  // namespace chandler::test
