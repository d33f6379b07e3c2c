#pragma once

// The CSV, Subscription and InstallPlan kinds on the test cluster. Both functions throw if they fail.
namespace chandler::test {

// Installs OLM v0's own CRDs, or ones that take any content where ../shared is absent.
void InstallOlmV0Crds();

// Deletes them with their instances, and waits until they are gone.
void RemoveOlmV0Crds();

}  // namespace chandler::test
