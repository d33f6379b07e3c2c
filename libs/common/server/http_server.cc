#include "libs/common/server/http_server.h"

#include <httplib.h>

#include "libs/common/base/text.h"
#include "libs/common/base/thread_pool.h"

namespace chandler::server {

absl::StatusOr<Address> ParseAddress(std::string_view text) {
  const size_t colon = text.rfind(':');
  const auto port =
      colon == std::string_view::npos ? std::nullopt : ParseInteger<uint16_t>(text.substr(colon + 1));
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!port || host.empty())
    return absl::InvalidArgumentError(fmt::format("{} is not HOST:PORT", Quote(text)));
  return Address{std::string(host), *port};
}

namespace {

class Connections : public httplib::TaskQueue {
 public:
  explicit Connections(int threads) : threads_(threads) {}

  void enqueue(std::function<void()> serve) override { threads_.Run(std::move(serve)); }
  void shutdown() override { threads_.Drain(); }

 private:
  ThreadPool threads_;
};

std::unique_ptr<httplib::Server> MakeHttpServer(HttpServer::Transport transport) {
  if (transport == HttpServer::kPlain) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>([transport](SSL_CTX& context) {
    if (transport == HttpServer::kMutualTls)
      SSL_CTX_set_verify(&context, SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
    // A resumed session would skip a new certificate, and lose the client's chain.
    SSL_CTX_set_session_cache_mode(&context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(&context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
    return SSL_CTX_set_num_tickets(&context, 0) == 1;
  });
}

}  // namespace

HttpServer::HttpServer(int threads, Transport transport) : server_(MakeHttpServer(transport)) {
  server_->new_task_queue = [threads] { return new Connections(threads); };
  // The library's default adds SO_REUSEPORT, under which a second server would share the port unnoticed.
  server_->set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // An idle connection holds one of the threads, and no endpoint takes a body.
  server_->set_keep_alive_max_count(1);
  server_->set_payload_max_length(0);
  server_->set_tcp_nodelay(true);
}

HttpServer::~HttpServer() { server_->stop(); }

absl::Status HttpServer::Start(std::string_view address) {
  ASSIGN_OR_RETURN(const Address parsed, ParseAddress(address));
  if (!server_->bind_to_port(parsed.host, parsed.port)) {
    return absl::UnavailableError(fmt::format("cannot listen on {}; is it in use?", address));
  }
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  while (!server_->is_running()) std::this_thread::yield();  // Until then, stop() would do nothing.
  return absl::OkStatus();
}

}  // namespace chandler::server
