#include "cli/tunnel/tunnel.h"

#include <array>
#include <thread>
#include <utility>

#include <absl/synchronization/mutex.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/buffers_prefix.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "libs/common/base/files.h"
#include "libs/common/http/socket.h"

namespace chandler::tunnel {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace websocket = beast::websocket;
using Error = boost::system::error_code;
using Local = asio::local::stream_protocol;

// Each message starts with the number of its channel. The first on either channel holds only the port.
constexpr char kSubprotocol[] = "v4.channel.k8s.io";
constexpr char kDataChannel = 0;
constexpr char kErrorChannel = 1;
constexpr size_t kMaxFailureBytes = 1024;

// libcurl's connection, which has the kubeconfig's TLS and proxy, as a stream for Beast.
class CurlStream {
 public:
  using executor_type = asio::posix::stream_descriptor::executor_type;

  CurlStream(asio::io_context& io, std::unique_ptr<http::Socket> socket)
      : socket_(std::move(socket)), waiter_(io, socket_->descriptor()) {}
  ~CurlStream() { waiter_.release(); }  // libcurl closes it.

  executor_type get_executor() { return waiter_.get_executor(); }

  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler handler) {
    Start(beast::buffers_front(buffers), std::move(handler));
  }

  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    // The first buffer of a sequence may be empty.
    const auto end = asio::buffer_sequence_end(buffers);
    auto first = asio::buffer_sequence_begin(buffers);
    while (first != end && asio::const_buffer(*first).size() == 0) ++first;
    Start(first == end ? asio::const_buffer() : asio::const_buffer(*first), std::move(handler));
  }

  template <typename Handler>
  friend void async_teardown(beast::role_type /*role*/, CurlStream& stream, Handler handler) {
    asio::post(stream.get_executor(), [handler = std::move(handler)]() mutable { handler(Error()); });
  }
  friend void beast_close_socket(CurlStream& stream) { stream.waiter_.cancel(); }

 private:
  using Done = std::function<void(Error, size_t)>;

  // Beast's handlers cannot be copied, and must not be called before the operation has returned.
  template <typename Buffer, typename Handler>
  void Start(Buffer buffer, Handler handler) {
    const Done done = [shared = std::make_shared<Handler>(std::move(handler))](Error error, size_t count) {
      (*shared)(error, count);
    };
    Post(buffer, done);
  }

  template <typename Buffer>
  void Post(Buffer buffer, const Done& done) {
    asio::post(get_executor(), [this, buffer, done] { Attempt(buffer, done); });
  }

  template <typename Buffer>
  void Attempt(Buffer buffer, const Done& done) {
    if (buffer.size() == 0) return done({}, 0);
    if (const std::optional<size_t> count = Move(buffer))
      return done(*count == 0 ? asio::error::eof : Error(), *count);
    constexpr bool kReads = std::is_same_v<Buffer, asio::mutable_buffer>;
    waiter_.async_wait(
        kReads ? asio::posix::descriptor_base::wait_read : asio::posix::descriptor_base::wait_write,
        [this, buffer, done](Error error) { error ? done(error, 0) : Attempt(buffer, done); });
  }

  std::optional<size_t> Move(asio::mutable_buffer buffer) {
    return socket_->Read({static_cast<char*>(buffer.data()), buffer.size()});
  }
  std::optional<size_t> Move(asio::const_buffer buffer) {
    return socket_->Write({static_cast<const char*>(buffer.data()), buffer.size()});
  }

  const std::unique_ptr<http::Socket> socket_;
  asio::posix::stream_descriptor waiter_;
};

class WebSocketTunnel final : public Tunnel {
 public:
  WebSocketTunnel(std::unique_ptr<http::Socket> socket, TempDir folder)
      : entrance_(folder.path() / "s"), folder_(std::move(folder)), far_(io_, std::move(socket)) {}

  ~WebSocketTunnel() override { io_.stop(); }

  absl::Status Start(const http::Request& request) {
    RETURN_IF_ERROR(Handshake(request));
    try {
      acceptor_ = Local::acceptor(io_, Local::endpoint(entrance_.string()));
    } catch (const boost::system::system_error& error) {
      return absl::UnavailableError(
          fmt::format("cannot listen on {}: {}", entrance_.string(), error.code().message()));
    }
    acceptor_.async_accept(near_, [this](Error /*shows_on_reading*/) {
      acceptor_ = Local::acceptor(io_);
      folder_.reset();
      PumpOut();
      PumpIn();
    });
    io_.restart();
    thread_ = std::jthread([this] { io_.run(); });
    return absl::OkStatus();
  }

  const std::filesystem::path& entrance() const override { return entrance_; }

  std::string failure() const override {
    const absl::MutexLock lock(&mutex_);
    return failure_;
  }

 private:
  absl::Status Handshake(const http::Request& request) {
    far_.binary(true);
    far_.auto_fragment(false);  // The far end takes the first byte of every frame for a channel.
    far_.set_option(websocket::stream_base::decorator([&request](websocket::request_type& upgrade) {
      for (const auto& [name, value] : request.headers) upgrade.set(name, value);
      for (const auto& [name, value] : request.more_headers) upgrade.insert(name, value);
      upgrade.set(beast::http::field::sec_websocket_protocol, kSubprotocol);
    }));
    const size_t host = request.url.find("//") + 2;
    const size_t path = request.url.find('/', host);
    websocket::response_type response;
    std::optional<Error> outcome;
    far_.async_handshake(response, request.url.substr(host, path - host), request.url.substr(path),
                         [&](Error error) { outcome = error; });
    io_.run_for(absl::ToChronoMilliseconds(std::min(request.timeout, absl::Hours(1))));
    if (!outcome) return absl::DeadlineExceededError("the API server did not answer in time");
    if (*outcome == websocket::error::upgrade_declined)
      return kube::ApiError(static_cast<int>(response.result_int()), response.body());
    return *outcome ? absl::UnavailableError(outcome->message()) : absl::OkStatus();
  }

  // If this direction ends, the other one learns why.
  void PumpOut() {
    near_.async_read_some(asio::buffer(asio::buffer(outgoing_) + 1), [this](Error closed, size_t count) {
      if (closed) return;
      far_.async_write(asio::const_buffer(outgoing_.data(), count + 1),
                       [this](Error broken, size_t /*count*/) {
                         if (!broken) PumpOut();
                       });
    });
  }

  void PumpIn() {
    incoming_.clear();
    far_.async_read(incoming_, [this](Error broken, size_t count) {
      if (broken) return Fail("the connection through the API server has closed");
      const std::string_view message(static_cast<const char*>(incoming_.cdata().data()), count);
      const bool is_known = message.starts_with(kDataChannel) || message.starts_with(kErrorChannel);
      if (!is_known || !std::exchange(has_named_port_[message.starts_with(kErrorChannel) ? 1 : 0], true))
        return PumpIn();
      if (message.starts_with(kErrorChannel))
        return Fail(CutAtCharacter(message.substr(1), kMaxFailureBytes));
      asio::async_write(near_, incoming_.cdata() + 1, [this](Error closed, size_t /*count*/) {
        if (!closed) PumpIn();
      });
    });
  }

  void Fail(std::string_view reason) {
    const absl::MutexLock lock(&mutex_);
    failure_ = reason;
    near_ = Local::socket(io_);
  }

  const std::filesystem::path entrance_;
  mutable absl::Mutex mutex_;
  std::string failure_ ABSL_GUARDED_BY(mutex_);

  // Once the thread runs, only it touches these.
  std::optional<TempDir> folder_;
  asio::io_context io_;
  websocket::stream<CurlStream, /*deflateSupported=*/false> far_;
  Local::acceptor acceptor_{io_};
  Local::socket near_{io_};
  std::array<char, 32 << 10> outgoing_ = {kDataChannel};
  beast::flat_buffer incoming_;
  std::array<bool, 2> has_named_port_{};
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Tunnel>> Tunnel::Open(kube::Client& client, const kube::Ref& pod,
                                                     int64_t port) {
  kube::Call call = kube::Get(pod);
  call.subresource = "portforward";
  call.query["ports"] = std::to_string(port);
  ASSIGN_OR_RETURN(const http::Request request, client.Prepare(std::move(call)));
  ASSIGN_OR_RETURN(std::unique_ptr<http::Socket> socket, http::Socket::Connect(request));
  std::error_code unusable;
  const std::filesystem::path parent = std::filesystem::temp_directory_path(unusable);
  if (unusable)
    return absl::UnavailableError("the folder for temporary files, $TMPDIR: " + unusable.message());
  ASSIGN_OR_RETURN(TempDir folder, TempDir::Create(parent));
  auto tunnel = std::make_unique<WebSocketTunnel>(std::move(socket), std::move(folder));
  RETURN_IF_ERROR(tunnel->Start(request));
  return tunnel;
}

}  // namespace chandler::tunnel
