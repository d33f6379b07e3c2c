#include "services/resolver/image/proxy.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>

#include "libs/common/base/text.h"

namespace chandler::image {
namespace {

// The 4 or 16 bytes of an IP address; empty for anything else.
std::string AddressBytes(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const std::string address(text);
  char bytes[16];
  if (inet_pton(AF_INET, address.c_str(), bytes) == 1) return {bytes, 4};
  if (inet_pton(AF_INET6, address.c_str(), bytes) == 1) return {bytes, 16};
  return {};
}

bool InRange(const std::string& address, const std::string& network, size_t bits) {
  if (address.empty() || address.size() != network.size() || bits > 8 * address.size()) return false;
  for (size_t bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ network[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool IsExcepted(std::string_view rule, const http::Url& url) {
  if (rule == "*") return true;
  const std::string address = AddressBytes(url.host);
  if (const size_t slash = rule.find('/'); slash != std::string_view::npos) {
    const std::optional<size_t> bits = ParseInteger<size_t>(rule.substr(slash + 1));
    return bits && InRange(address, AddressBytes(rule.substr(0, slash)), *bits);
  }
  if (const size_t colon = rule.rfind(':'); colon != std::string_view::npos && AddressBytes(rule).empty()) {
    if (rule.substr(colon + 1) != url.port) return false;
    rule = rule.substr(0, colon);
  }
  if (!address.empty()) return address == AddressBytes(rule);
  if (rule.starts_with("*.")) rule.remove_prefix(1);
  if (rule.starts_with('.')) return url.host.ends_with(rule);
  return !rule.empty() && ("." + url.host).ends_with("." + std::string(rule));
}

}  // namespace

std::string ProxyFor(const Proxies& proxies, const http::Url& url) {
  const std::string rules = "localhost,127.0.0.0/8,::1," + absl::AsciiStrToLower(proxies.exceptions);
  for (const std::string_view rule : Split(rules, ',')) {
    if (IsExcepted(Trim(rule), url)) return {};
  }
  return url.scheme == "https" ? proxies.https : proxies.http;
}

}  // namespace chandler::image
