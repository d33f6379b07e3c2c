#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "libs/common/kube/call.h"
#include "libs/common/kube/object.h"

// What can be a component of an operator, and the label that makes it one.
namespace chandler::adoption {

// Labels are applied under this name, so the API server records which ones are Chandler's.
inline constexpr char kLabelManager[] = "chandler-adoption";

// Operators' names, each of which is a label's key without the prefix.
using Names = std::set<std::string, std::less<>>;

struct Kind {
  kube::Query query;  // The objects that count.
  kube::Projection projection;

  const std::string& name() const { return query.gvk.kind; }
};

std::span<const Kind> ComponentKinds();
// `name` must be that of one of them.
const Kind& KindNamed(std::string_view name);

struct Component {
  const Kind* kind = nullptr;
  kube::ObjectPtr object;
};

// "KIND/NAMESPACE/NAME".
std::string IdOf(std::string_view kind, std::string_view ns, std::string_view name);

// Cuts `name` to fit a label's key, as OLM v0 does. Fails if the result is no legal key.
absl::StatusOr<std::string> FitToLabel(std::string_view name);
std::string LabelKey(std::string_view name);

// A label allows more than an object's name does.
bool CanNameOperator(std::string_view name);

// The operators that an object's labels name, and those of them that Chandler wrote.
Names OperatorsOf(const kube::Object& object);
Names AppliedOperatorsOf(const kube::Object& object);

// Makes `names` the labels of Chandler's on that very object. One that a user also set stays in any case.
kube::Call ApplyLabels(const kube::Gvk& gvk, const kube::Object& object, const Names& names);
// Removes those labels from that very object, whoever wrote them.
kube::Call RemoveLabels(const kube::Gvk& gvk, const kube::Object& object, const Names& names);

}  // namespace chandler::adoption
