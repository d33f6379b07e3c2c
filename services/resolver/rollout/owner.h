#pragma once

#include <string>

#include "libs/common/json/json.h"
#include "libs/common/kube/object.h"

namespace chandler::rollout {

// Whom revisions and their objects belong to. The revisions of one owner are siblings.
struct Owner {
  std::string kind;
  std::string name;
  std::string uid;

  // What the labels of `object` say, with `kind` and the object itself standing in for any that are missing.
  static Owner Of(const kube::Object& object, const kube::Gvk& kind);

  // "KIND/NAME".
  std::string Key() const;
  TextMap Labels() const;
};

// The key of the owner that the labels of `object` name; empty if they name none.
std::string LabelledOwnerKey(const kube::Object& object);

// The service account that a revision is confined to.
struct Account {
  std::string ns;
  std::string name;  // Empty if it is not confined.

  static Account Of(const TextMap& revision_annotations);

  // For the annotations of a merge patch, where null removes one.
  json::Object AnnotationPatch() const;

  // The name to impersonate, or "".
  std::string User() const;
};

}  // namespace chandler::rollout
