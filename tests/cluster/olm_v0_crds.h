#pragma once

// The CSV, Subscription, InstallPlan and OperatorGroup kinds on the test cluster. Both functions throw if
// they fail.
namespace chandler::test {

// Installs OLM v0's own CRDs, or ones that take any content where ../shared does not have them.
void InstallOlmV0Crds();

// Deletes them with their instances, and waits until they are gone.
void RemoveOlmV0Crds();

}  // namespace chandler::test
