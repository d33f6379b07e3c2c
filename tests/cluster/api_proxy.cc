#include "tests/cluster/api_proxy.h"

namespace chandler::test {

ApiProxy::ApiProxy(Handler handler)
    : upstream_(kube::LoadConfig(ClusterEnv("KUBECONFIG")).value()),
      transport_(std::make_shared<http::Transport>(upstream_.transport)) {
  const auto handle = [this, handler = std::move(handler)](const httplib::Request& request,
                                                           httplib::Response& response) {
    response.status = 503;
    handler(request, response, [&] { Forward(request, response); });
  };
  server_.new_task_queue = [] { return new httplib::ThreadPool(32); };
  server_.set_tcp_nodelay(true);
  server_.Get(".*", handle).Post(".*", handle).Put(".*", handle).Patch(".*", handle).Delete(".*", handle);
  url_ = fmt::format("http://127.0.0.1:{}", server_.bind_to_any_port("127.0.0.1"));
  thread_ = std::jthread([this] { server_.listen_after_bind(); });
  while (!server_.is_running()) std::this_thread::yield();
}

void ApiProxy::Forward(const httplib::Request& request, httplib::Response& response) {
  http::Request passed = {.method = request.method,
                          .url = upstream_.server + request.target,
                          .headers = {{"Authorization", "Bearer " + upstream_.token}},
                          .body = request.body,
                          .transport = transport_};
  for (const char* header : {"Accept", "Content-Type"}) {
    if (request.has_header(header)) passed.headers[header] = request.get_header_value(header);
  }
  const absl::StatusOr<http::Response> reply = client_.Send(passed);
  if (!reply.ok()) return;
  response.status = reply->code;
  response.set_content(reply->body, "application/json");
}

}  // namespace chandler::test
