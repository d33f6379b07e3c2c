#pragma once

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace chandler::watcher {

class Feeds;

// WatcherService over `feeds`, which must outlive it.
std::unique_ptr<grpc::Service> MakeService(Feeds& feeds);

}  // namespace chandler::watcher
