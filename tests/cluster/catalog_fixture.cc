#include "tests/cluster/catalog_fixture.h"

namespace chandler::test {

TestImage CatalogImage(const std::vector<std::vector<TarEntry>>& layers) {
  TestImage image = {.labels = {{std::string(kCatalogLabel), "/configs"}}};
  for (const std::vector<TarEntry>& entries : layers) image.layers.push_back(Tar(entries));
  return image;
}

http::Response AskCatalog(const std::string& catalog, std::string_view path, const TextMap& headers,
                          const std::string& method) {
  return http::Client()
      .Send({.method = method,
             .url = fmt::format("https://{}/catalogs/{}{}", ClusterEnv("CHANDLER_CATALOGS"), catalog, path),
             .headers = headers,
             .transport = ServiceTransport()})
      .value();
}

}  // namespace chandler::test
