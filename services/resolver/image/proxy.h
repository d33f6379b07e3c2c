#pragma once

#include <string>

#include "libs/common/http/url.h"
#include "services/resolver/image/options.h"

namespace chandler::image {

// The proxy through which to reach `url`, or "" for none. Exceptions are read as Kubernetes components
// read NO_PROXY, which is wider than libcurl's reading: "*", "domain", ".domain", "*.domain" or an
// address, each with an optional port, or a CIDR range. Loopback is never proxied.
std::string ProxyFor(const Proxies& proxies, const http::Url& url);

}  // namespace chandler::image
