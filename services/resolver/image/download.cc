#include "services/resolver/image/download.h"

#include "services/resolver/image/fetch.h"
#include "services/resolver/image/output_file.h"

namespace chandler::image {

absl::StatusOr<std::string> FetchCatalogFolder(Session& session, const Manifest& image) {
  constexpr std::string_view kLabel = "operators.operatorframework.io.index.configs.v1";
  const absl::StatusOr<std::string> text = FetchDocument(session, image.config);
  if (!text.ok()) return Prefixed("error copying image", text.status());
  const TextMap labels = json::TextMembers(json::Parse(*text).value_or(nullptr), "config.Labels");
  if (!labels.contains(kLabel)) {
    return absl::InvalidArgumentError(
        fmt::format("catalog image is missing the required label {}", Quote(kLabel)));
  }
  return std::string(Lookup(labels, kLabel));
}

absl::Status DownloadLayers(Session& session, const Manifest& image, const Limits& limits,
                            const std::filesystem::path& scratch, const Progress& progress,
                            Unpacker& unpacker) {
  int64_t total = 0;
  for (const Descriptor& layer : image.parts) {
    if (layer.size > limits.download_bytes - total) {
      return absl::FailedPreconditionError(
          fmt::format("error copying image: the layers come to more than {} bytes", limits.download_bytes));
    }
    total += layer.size;
  }
  int64_t received = 0;
  const std::filesystem::path path = scratch / "layer";
  for (const Descriptor& layer : image.parts) {
    OutputFile file(path);
    const auto take = [&](std::string_view bytes) {
      received += std::ssize(bytes);
      if (progress) progress(received, total);
      return file.Append(bytes);
    };
    RETURN_IF_ERROR(Prefixed("error copying image", FetchBlob(session, layer, take)));
    RETURN_IF_ERROR(Prefixed("error applying image", unpacker.AddLayer(path)));
    std::error_code reported_by_the_next_layer;
    std::filesystem::remove(path, reported_by_the_next_layer);
  }
  return absl::OkStatus();
}

}  // namespace chandler::image
