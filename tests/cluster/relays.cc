#include "tests/cluster/relays.h"

#include <csignal>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <poll.h>

#include "tests/support/cluster/cluster.h"

namespace chandler::test {
namespace {

// A blocking connection, in TLS or not. Once it has ended, reads come back short.
class Wire {
 public:
  explicit Wire(int descriptor, SSL_CTX* tls = nullptr)
      : descriptor_(descriptor), bio_(BIO_new_socket(descriptor, BIO_CLOSE)) {
    if (tls != nullptr) bio_ = BIO_push(BIO_new_ssl(tls, /*client=*/0), bio_);
  }
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire() { BIO_free_all(bio_); }

  bool Dial(uint16_t port) const {
    const sockaddr_in address = LoopbackAt(port);
    return connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  }

  std::string ReadSome(size_t most = 60'000) {
    std::string bytes(most, '\0');
    bytes.resize(std::max(0, BIO_read(bio_, bytes.data(), static_cast<int>(most))));
    return bytes;
  }
  std::string Read(size_t count) {
    std::string bytes;
    for (std::string more; bytes.size() < count && !(more = ReadSome(count - bytes.size())).empty();)
      bytes += more;
    return bytes;
  }
  std::string ReadHead() {
    std::string head;
    for (std::string more; !head.ends_with("\r\n\r\n") && !(more = Read(1)).empty();) head += more;
    return head;
  }
  bool Write(std::string_view bytes) {
    return BIO_write(bio_, bytes.data(), static_cast<int>(bytes.size())) > 0;
  }

  // Waits until one of the two can be read, and says whether this one can.
  bool IsReadyBefore(const Wire& other) const {
    if (BIO_pending(bio_) > 0) return true;
    std::array<pollfd, 2> both = {{{descriptor_, POLLIN}, {other.descriptor_, POLLIN}}};
    poll(both.data(), both.size(), -1);
    return both[0].revents != 0;
  }

 private:
  const int descriptor_;
  BIO* bio_;
};

std::string_view WordAfter(std::string_view text, std::string_view start) {
  const size_t place = text.find(start);
  if (place == std::string_view::npos) return {};
  text.remove_prefix(place + start.size());
  return text.substr(0, text.find_first_of(" \r"));
}

std::string FrameOn(char channel, std::string_view bytes) {
  const size_t size = bytes.size() + 1;
  std::string frame = {'\x82', static_cast<char>(std::min<size_t>(size, 126))};
  if (size >= 126) frame += {static_cast<char>(size >> 8), static_cast<char>(size)};
  return frame + channel + std::string(bytes);
}

// A client's next message on channel 0. Nullopt at the end, or for anything else, such as a fragment.
std::optional<std::string> ReadDataFrame(Wire& wire) {
  const std::string head = wire.Read(2);
  if (head.size() < 2 || head[0] != '\x82') return std::nullopt;
  size_t size = head[1] & 0x7F;
  for (const char byte : wire.Read(size < 126 ? 0 : std::exchange(size, 0) == 126 ? 2 : 8))
    size = size << 8 | static_cast<uint8_t>(byte);
  const std::string mask = wire.Read(4);
  std::string payload = wire.Read(size);
  for (size_t i = 0; i < payload.size(); ++i) payload[i] = static_cast<char>(payload[i] ^ mask[i % 4]);
  return payload.starts_with('\0') ? std::optional(payload.substr(1)) : std::nullopt;
}

void ServeAsKubelet(int descriptor) {
  SSL_CTX* tls = SSL_CTX_new(TLS_server_method());
  const absl::Cleanup release = [&] { SSL_CTX_free(tls); };
  SSL_CTX_use_certificate_file(tls, ClusterEnv("CHANDLER_CA").c_str(), SSL_FILETYPE_PEM);
  SSL_CTX_use_PrivateKey_file(tls, (ClusterDir() / "state/tls.key").c_str(), SSL_FILETYPE_PEM);
  Wire client(descriptor, tls);
  const std::string head = client.ReadHead();
  EXPECT_THAT(head, testing::StartsWith("GET /portForward/"));
  EXPECT_EQ(WordAfter(head, "Sec-Websocket-Protocol: "), "v4.channel.k8s.io");
  const std::string key =
      fmt::format("{}258EAFA5-E914-47DA-95CA-C5AB0DC85B11", WordAfter(head, "Sec-Websocket-Key: "));
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  SHA1(reinterpret_cast<const uint8_t*>(key.data()), key.size(), reinterpret_cast<uint8_t*>(digest.data()));
  const uint16_t port = ParseInteger<uint16_t>(WordAfter(head, "?port=")).value_or(0);
  const std::string named = {static_cast<char>(port), static_cast<char>(port >> 8)};
  client.Write(
      "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
      "Sec-WebSocket-Protocol: v4.channel.k8s.io\r\nSec-WebSocket-Accept: " +
      absl::Base64Escape(digest) + "\r\n\r\n" + FrameOn(0, named) + FrameOn(1, named));
  Wire pod(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!pod.Dial(port)) {
    client.Write(FrameOn(1, "error forwarding port: connection refused"));
    while (!client.ReadSome().empty()) {
    }
    return;
  }
  while (true) {
    if (client.IsReadyBefore(pod)) {
      const std::optional<std::string> bytes = ReadDataFrame(client);
      if (!bytes) return;
      pod.Write(*bytes);
    } else if (const std::string bytes = pod.ReadSome(); bytes.empty() || !client.Write(FrameOn(0, bytes))) {
      return;
    }
  }
}

}  // namespace

Relay::Relay(Protocol protocol, uint16_t far_port) {
  std::signal(SIGPIPE, SIG_IGN);
  thread_ = std::jthread([this, protocol, far_port] {
    std::vector<std::jthread> served;
    for (int accepted = 0;
         (accepted = accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      ++connections_;
      served.emplace_back(
          [=, this] { protocol == kKubelet ? ServeAsKubelet(accepted) : ServeAsProxy(accepted, far_port); });
    }
  });
}

Relay::~Relay() { shutdown(listener_.descriptor(), SHUT_RDWR); }

std::string Relay::last_target() const {
  const absl::MutexLock lock(&mutex_);
  return last_target_;
}

void Relay::ServeAsProxy(int descriptor, uint16_t far_port) {
  Wire client(descriptor);
  const std::string target(WordAfter(client.ReadHead(), "CONNECT "));
  {
    const absl::MutexLock lock(&mutex_);
    last_target_ = target;
  }
  Wire server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!server.Dial(far_port != 0 ? far_port
                                 : ParseInteger<uint16_t>(WordAfter(target, "127.0.0.1:")).value_or(0)))
    return;
  client.Write("HTTP/1.1 200 OK\r\n\r\n");
  while (client.IsReadyBefore(server) ? server.Write(client.ReadSome()) : client.Write(server.ReadSome())) {
  }
}

}  // namespace chandler::test
