#pragma once

#include <string>
#include <vector>

#include "services/status/adoption/component.h"

namespace chandler::adoption {

// Says that the objects which answer to `handle` belong to the operator `name`.
struct Claim {
  std::string handle;
  std::string name;
};

// How one object bears on others. A handle is a way to point at objects: by id, by an owner's uid or by the
// owner labels. Subscriptions and CSVs make claims on handles, so no object needs to look for another.
struct Ties {
  Names labelled;
  Names applied;  // The part of `labelled` that Chandler wrote.
  std::vector<Claim> claims;
  std::vector<std::string> handles;  // A claim on one of these labels the object.
  // For an InstallPlan: an operator that has a claim here, and none on the plan, has moved on to another.
  std::vector<std::string> successors;
  // For a Subscription: claimed under the uncut name of each Subscription that has the same label.
  std::string namesakes;
  bool is_copy = false;
  bool outlives_claims = false;  // Whether its labels stay when nothing claims it, to show what remains.
  std::string problem;           // What is wrong with a Subscription's name.
};

Ties TiesOf(const Component& component);

}  // namespace chandler::adoption
