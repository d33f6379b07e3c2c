#pragma once

#include <thread>

#include <httplib.h>

#include "libs/common/base/status.h"

namespace chandler::test {

// Serves on loopback what the real registry cannot be made to: faults, tokens and redirects.
class FakeServer {
 public:
  FakeServer(std::unique_ptr<httplib::Server> server, const httplib::Server::Handler& handler)
      : server_(std::move(server)) {
    server_->Get(".*", handler).Post(".*", handler).set_keep_alive_max_count(1);
    host_ = fmt::format("127.0.0.1:{}", server_->bind_to_any_port("127.0.0.1"));
    thread_ = std::jthread([this] { server_->listen_after_bind(); });
    while (!server_->is_running()) std::this_thread::yield();
  }
  ~FakeServer() { server_->stop(); }

  const std::string& host() const { return host_; }

 private:
  const std::unique_ptr<httplib::Server> server_;
  std::string host_;
  std::jthread thread_;
};

}  // namespace chandler::test
