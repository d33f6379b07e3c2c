#pragma once

#include <functional>
#include <memory>

#include "libs/common/base/listeners.h"
#include "libs/common/kube/call.h"
#include "libs/common/mirror/store.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace chandler::mirror {

using Channel = std::shared_ptr<grpc::Channel>;

// A Store that follows the watcher's stream from construction on, and resumes after any break.
class Mirror : public Store {
 public:
  Mirror(const Channel& watcher, kube::Query query, kube::Projection projection = {}, Indexer indexer = {});
  ~Mirror();

  const kube::Gvk& gvk() const { return query_.gvk; }
  const kube::Projection& projection() const { return projection_; }
  kube::Ref RefOf(const kube::Object& object) const { return {gvk(), object.ns, object.name}; }

  // Listeners run on a thread that all mirrors share, after the store has changed. A new one for changes
  // first hears of every object that is here already, and may hear of an object twice.
  [[nodiscard]] Subscription OnChange(const std::function<void(const Delta&)>& listener);
  [[nodiscard]] Subscription OnState(std::function<void()> listener) {
    return state_listeners_.Add(std::move(listener));
  }

 private:
  class Stream;

  const kube::Query query_;
  const kube::Projection projection_;
  Listeners<const Delta&> change_listeners_;
  Listeners<> state_listeners_;
  const std::unique_ptr<Stream> stream_;
};

}  // namespace chandler::mirror
