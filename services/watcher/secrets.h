#pragma once

#include "libs/common/kube/names.h"
#include "libs/common/kube/object.h"

namespace chandler::watcher {

inline bool IsSecret(const kube::Gvk& gvk) { return gvk.Is(kube::kSecretKind.group, kube::kSecretKind.kind); }

// Drops every annotation but OLM's and ours, because tools such as kubectl copy a Secret's data into theirs.
void RedactSecret(kube::Object& secret);

}  // namespace chandler::watcher
