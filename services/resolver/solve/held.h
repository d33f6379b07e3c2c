#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "services/resolver/solve/requirement.h"

namespace chandler::solve {

// All that solving needs to know of a bundle, and its olm.maxOpenShiftVersion, as a compact JSON array of
// {type, value}. Revisions keep it for good, so every later release must read it.
std::string RecordProperties(const catalog::Bundle& bundle);

// A bundle that a cluster has, whether or not a catalog still does. It owns its data and never changes.
class Held {
 public:
  // Never fails: what is malformed counts for nothing, and so does a `cel` constraint.
  static std::shared_ptr<const Held> Parse(std::string_view package, std::string_view bundle_name,
                                           std::string_view version, std::string_view recorded_properties);

  Held() = default;
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;

  const catalog::Bundle& bundle() const { return bundle_; }

  // What it needs of other bundles.
  std::span<const Requirement> requirements() const { return requirements_; }

  // The absl::Hash of each GVK of `bundle().provides`, in that order.
  std::span<const size_t> api_hashes() const { return api_hashes_; }

 private:
  std::string_view Keep(std::string_view text) { return texts_.emplace_back(text); }

  catalog::Bundle bundle_;
  std::vector<Requirement> requirements_;
  std::vector<size_t> api_hashes_;

  // What `bundle_` points to.
  std::deque<std::string> texts_;
  std::deque<catalog::Api> apis_;
  std::vector<const catalog::Api*> provides_;
  std::vector<catalog::Property> properties_;
};

}  // namespace chandler::solve
