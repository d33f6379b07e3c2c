#pragma once

#include <optional>
#include <string>

namespace chandler::http {

struct Url {
  std::string text;  // Absolute, without a fragment.
  std::string scheme;
  std::string host;  // In lower case; an IPv6 address keeps its brackets.
  std::string port;  // The scheme's own if none is written.

  bool SameOrigin(const Url& other) const {
    return scheme == other.scheme && host == other.host && port == other.port;
  }
};

// Nullopt unless the result is an http or https URL. `text` may be relative if there is a `base`.
std::optional<Url> ParseUrl(const std::string& text, const Url* base = nullptr);

}  // namespace chandler::http
