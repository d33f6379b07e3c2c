#pragma once

#include "cli/migrate/move.h"

// The merge patches that take an object from OLM v0. Each is null if there is nothing to change, and reads
// no more than the metadata of `live` unless it is a CSV.
namespace chandler::migrate {

// Whether a rollout has taken it over.
bool IsAdopted(const json::Value& live);

// For the status of a CSV. OLM v0 leaves a CSV with this reason alone, and repairs nothing of it.
json::Value PausingPatch(const json::Value& csv);

// Removes the labels and references by which OLM v0 or the garbage collector would delete the object with its
// CSV. One that is to be discarded is marked as such.
json::Value DetachingPatch(const Move& move, const kube::Ref& ref, const json::Value& live);

// Does the same, and lets the extension adopt the object. OLM v0's fields become the rollout's, whose first
// apply then removes those that the bundle does not have.
json::Value ReleasingPatch(const Move& move, const kube::Ref& ref, const json::Value& live);

}  // namespace chandler::migrate
