#pragma once

#include <filesystem>
#include <string>

#include "services/resolver/image/image.h"
#include "services/resolver/image/manifest.h"
#include "services/resolver/image/session.h"
#include "services/resolver/image/unpacker.h"

namespace chandler::image {

// The folder that a catalog image's label names. InvalidArgument if there is no such label.
absl::StatusOr<std::string> FetchCatalogFolder(Session& session, const Manifest& image);

// Gives `unpacker` the layers of `image`. Each waits in `scratch` until its digest is verified.
absl::Status DownloadLayers(Session& session, const Manifest& image, const Limits& limits,
                            const std::filesystem::path& scratch, const Progress& progress,
                            Unpacker& unpacker);

}  // namespace chandler::image
