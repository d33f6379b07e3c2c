#include "cli/sources.h"

#include <cstdlib>

#include "cli/terminal.h"
#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"
#include "services/resolver/image/puller.h"

namespace chandler::cli {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<CatalogSource> ParseCatalogSource(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos || text.find('/') < equals)
    return CatalogSource{.source = std::string(text)};
  const std::vector<std::string_view> parts = Split(text.substr(0, equals), ':');
  const std::optional<int32_t> priority = parts.size() == 2 ? ParseInteger<int32_t>(parts.back()) : 0;
  if (parts.front().empty() || parts.size() > 2 || !priority) {
    return absl::InvalidArgumentError(
        fmt::format("--catalog {} is not [NAME[:PRIORITY]=]SOURCE, with a 32-bit whole number for PRIORITY",
                    Quote(text)));
  }
  return CatalogSource{Printable(parts.front()), *priority, std::string(text.substr(equals + 1))};
}

std::string DefaultName(std::string_view source) {
  if (source.starts_with(kImageScheme)) {
    source.remove_prefix(source.rfind('/') + 1);
    return Printable(source.substr(0, source.find_first_of(":@")));
  }
  std::error_code reported_on_reading;
  const fs::path path = fs::absolute(source, reported_on_reading).lexically_normal();
  if (!path.has_filename()) return Printable(path.parent_path().filename().native());
  return Printable((fs::is_directory(path, reported_on_reading) ? path.filename() : path.stem()).native());
}

absl::StatusOr<fs::path> CacheFolder(const Invocation& invocation) {
  if (invocation.Has(kCacheDir)) return invocation.Get(kCacheDir);
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "chandler"), std::pair("HOME", ".cache/chandler")}) {
    if (const std::string value = Variable(variable); value.starts_with('/')) return fs::path(value) / below;
  }
  return absl::InvalidArgumentError("there is no folder for pulled images; set HOME or give --cache-dir");
}

absl::StatusOr<fs::path> PullToCache(const Invocation& invocation, std::string_view text,
                                     image::Content content) {
  ASSIGN_OR_RETURN(const image::Reference reference, image::ParseReference(text));
  ASSIGN_OR_RETURN(fs::path cache, CacheFolder(invocation));
  const auto puller =
      image::Puller::Create({.cache_dir = std::move(cache), .certificates_dir = invocation.Get(kCaDir)});
  RETURN_IF_ERROR(Prefixed(kCaDir.name, puller.status()));
  ProgressBar bar(invocation.session.err, reference.repository);
  ASSIGN_OR_RETURN(image::Image pulled,
                   (*puller)->Pull(reference, content, {}, std::bind_front(&ProgressBar::Show, &bar)));
  return std::move(pulled.folder);
}

}  // namespace

absl::StatusOr<std::vector<CatalogSource>> CatalogSources(const Invocation& invocation) {
  std::vector<CatalogSource> sources;
  StringSet names;
  for (const std::string& text : invocation.All(kCatalog)) {
    ASSIGN_OR_RETURN(CatalogSource source, ParseCatalogSource(text));
    if (!source.name.empty() && !names.insert(source.name).second)
      return absl::InvalidArgumentError("two catalogs are named " + Quote(source.name));
    sources.push_back(std::move(source));
  }
  for (CatalogSource& source : sources) {
    if (!source.name.empty()) continue;
    const std::string stem = source.name = DefaultName(source.source);
    for (int number = 2; !names.insert(source.name).second; ++number)
      source.name = fmt::format("{}-{}", stem, number);
  }
  return sources;
}

absl::StatusOr<fs::path> Locate(const Invocation& invocation, std::string_view source,
                                image::Content content) {
  if (source.starts_with(kImageScheme)) {
    absl::StatusOr<fs::path> folder = PullToCache(invocation, source.substr(kImageScheme.size()), content);
    RETURN_IF_ERROR(BadInput(folder.status()));
    return folder;
  }
  std::error_code error;
  if (exists(fs::status(source, error))) return source;
  const bool looks_like_image = image::ParseReference(source).ok();
  return absl::InvalidArgumentError(
      fmt::format("cannot read {}: {}{}", Quote(source), error.message(),
                  looks_like_image ? "; for an image, put oci:// before it" : ""));
}

absl::StatusOr<select::CatalogList> LoadCatalogs(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const std::vector<CatalogSource> sources, CatalogSources(invocation));
  std::vector<select::Catalog> catalogs;
  for (const CatalogSource& source : sources) {
    ASSIGN_OR_RETURN(const fs::path root, Locate(invocation, source.source, image::Content::kCatalog));
    std::shared_ptr<const catalog::Snapshot>& snapshot = invocation.session.catalogs[root];
    if (snapshot == nullptr) {
      const auto loaded = catalog::Snapshot::Load(root, {.digests = false});
      RETURN_IF_ERROR(BadInput(Prefixed("catalog " + Quote(source.name), loaded.status())));
      snapshot = *loaded;
    }
    catalogs.push_back({.name = source.name, .priority = source.priority, .snapshot = snapshot});
  }
  return select::CatalogList(std::move(catalogs));
}

absl::StatusOr<std::vector<json::Value>> ReadDocuments(const std::string& path) {
  const absl::StatusOr<std::string> bytes = ReadFile(path == "-" ? "/dev/stdin" : path);
  RETURN_IF_ERROR(BadInput(bytes.status()));
  absl::StatusOr<std::vector<json::Value>> documents = json::ParseDocuments(*bytes);
  RETURN_IF_ERROR(Prefixed(path, documents.status()));
  return documents;
}

}  // namespace chandler::cli
