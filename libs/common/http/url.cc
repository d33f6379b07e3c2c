#include "libs/common/http/url.h"

#include <memory>

#include <absl/strings/ascii.h>
#include <curl/curl.h>

namespace chandler::http {

std::optional<Url> ParseUrl(const std::string& text, const Url* base) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> handle(curl_url(), curl_url_cleanup);
  if (base != nullptr) curl_url_set(handle.get(), CURLUPART_URL, base->text.c_str(), 0);
  if (text.empty() || curl_url_set(handle.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) {
    return std::nullopt;
  }
  curl_url_set(handle.get(), CURLUPART_FRAGMENT, nullptr, 0);
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* value = nullptr;
    curl_url_get(handle.get(), which, &value, flags);
    const std::unique_ptr<char, void (*)(void*)> owner(value, curl_free);
    return std::string(value == nullptr ? "" : value);
  };
  Url url = {.text = part(CURLUPART_URL),
             .scheme = part(CURLUPART_SCHEME),
             .host = absl::AsciiStrToLower(part(CURLUPART_HOST)),
             .port = part(CURLUPART_PORT, CURLU_DEFAULT_PORT)};
  if (url.scheme != "http" && url.scheme != "https") return std::nullopt;
  return url;
}

}  // namespace chandler::http
