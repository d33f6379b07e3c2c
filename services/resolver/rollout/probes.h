#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/names.h"
#include "libs/common/kube/object.h"
#include "libs/common/selector/selector.h"

namespace chandler::rollout {

// The usual progressionProbes, for those of `kinds` that have any.
json::Array DefaultProbes(std::span<const kube::Gvk> kinds);

// A revision's progressionProbes: what "ready" means for its objects.
class Probes {
 public:
  static absl::StatusOr<Probes> Parse(const json::Array& probes);

  // The fields that Failures reads from an object of this kind, sorted.
  std::vector<std::string> FieldsFor(const kube::Gvk& gvk) const;

  // Why the object is not ready; empty if it is.
  std::vector<std::string> Failures(const kube::Gvk& gvk, const kube::Object& object) const;

 private:
  struct Probe {
    kube::Gvk kind;
    std::optional<selector::Selector> labels;  // If set, it selects in place of `kind`.
    json::Array assertions;

    bool MaySelect(const kube::Gvk& gvk) const { return labels || gvk.Is(kind.group, kind.kind); }
  };

  std::vector<Probe> probes_;
};

}  // namespace chandler::rollout
