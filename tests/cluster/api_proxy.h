#pragma once

#include <functional>
#include <string>
#include <thread>

#include <httplib.h>

#include "tests/support/cluster/cluster.h"

namespace chandler::test {

// Stands between a client and the real API server, in plain HTTP and as the administrator. It passes no watch
// on.
class ApiProxy {
 public:
  // Gets each request, several at once. It passes one on by calling `forward`, which fills in the response.
  using Handler =
      std::function<void(const httplib::Request&, httplib::Response&, const std::function<void()>& forward)>;

  explicit ApiProxy(Handler handler);
  ~ApiProxy() { server_.stop(); }  // Waits for open connections to close.

  const std::string& url() const { return url_; }

 private:
  void Forward(const httplib::Request& request, httplib::Response& response);

  const kube::Config upstream_;
  const std::shared_ptr<const http::Transport> transport_;
  http::Client client_;
  httplib::Server server_;
  std::string url_;
  std::jthread thread_;
};

}  // namespace chandler::test
