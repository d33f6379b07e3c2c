#pragma once

#include <string_view>
#include <vector>

#include "services/resolver/bundle/config.h"
#include "services/resolver/bundle/csv.h"
#include "services/resolver/bundle/render.h"

namespace chandler::bundle {

// What the generators read. The bundle has passed validation.
struct Install {
  const Bundle& bundle;
  std::string_view home;  // The install namespace.
  Config config;
  CertificateProvider provider;
  std::vector<Webhook> webhooks;
};

// `in_namespace` is empty for a cluster-scoped object.
json::Value NewObject(std::string_view api_version, std::string_view kind, std::string_view name,
                      std::string_view in_namespace = {});

// The rendered objects, each once.
class Output {
 public:
  // Of two objects with one kind, namespace and name, the first stays; the second, if it is `overriding`.
  void Add(json::Value object, bool overriding = false);

  std::vector<json::Value> Finish() &&;

 private:
  std::vector<json::Value> objects_;  // Null where one was overridden.
  StringMap<size_t> positions_;
};

}  // namespace chandler::bundle
