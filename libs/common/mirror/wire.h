#pragma once

#include "libs/common/kube/object.h"

namespace chandler::watcher::v1 {
class Change;
}  // namespace chandler::watcher::v1

// How an object travels from the watcher to a mirror.
namespace chandler::mirror {

void Encode(kube::Object object, watcher::v1::Change& change);
kube::Object Decode(const watcher::v1::Change& change);

}  // namespace chandler::mirror
