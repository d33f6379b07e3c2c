#include "cli/output.h"
#include "cli/resolver.h"

namespace chandler::cli {
namespace {

const Option kBundle = {.name = "BUNDLE",
                        .help = "A folder, oci://REF, or the name of a bundle in a catalog",
                        .required = true,
                        .takes_path = true};
const Option kNamespace = {
    .name = "--namespace", .value = "NAME", .help = "The install namespace", .letter = 'n', .required = true};
const Option kConfig = {.name = "--config",
                        .value = "FILE",
                        .help = "What spec.config.inline would hold; - is standard input",
                        .takes_path = true};
const Option kRenderOutput = OutputOption({"yaml", "json"});

bool NamesCatalogBundle(const Invocation& invocation) {
  const std::string bundle = invocation.Get(kBundle);
  std::error_code absent;
  // A mistyped folder must not be taken for a question to the cluster.
  const bool may_be_name =
      invocation.Has(kServer) || invocation.Has(kCatalog) || bundle.find(".v") != std::string::npos;
  return may_be_name && bundle.find('/') == std::string::npos &&
         !std::filesystem::is_directory(bundle, absent);
}

absl::StatusOr<TextMap> FilesOfBundle(const Invocation& invocation, std::string_view source) {
  ASSIGN_OR_RETURN(const std::filesystem::path folder, Locate(invocation, source, image::Content::kBundle));
  absl::StatusOr<TextMap> files = bundle::ReadBundleFiles(folder);
  if (absl::IsNotFound(files.status())) return BadInput(files.status());
  return files;
}

absl::StatusOr<v1::RenderRequest> RenderRequestOf(const Invocation& invocation) {
  v1::RenderRequest request = RenderRequestFor(invocation, invocation.Get(kNamespace));
  if (invocation.Has(kConfig)) {
    const std::string path = invocation.Get(kConfig);
    ASSIGN_OR_RETURN(const std::vector<json::Value> documents, ReadDocuments(path));
    if (documents.size() > 1)
      return absl::InvalidArgumentError(
          fmt::format("{}: expected one document, found {}", path, documents.size()));
    if (!documents.empty()) request.set_config(json::Serialize(documents.front()));
  }
  if (NamesCatalogBundle(invocation)) {
    request.mutable_catalog_bundle()->set_name(invocation.Get(kBundle));
    request.mutable_catalog_bundle()->set_catalog_selector(invocation.Get(kSelector));
    return request;
  }
  ASSIGN_OR_RETURN(TextMap files, FilesOfBundle(invocation, invocation.Get(kBundle)));
  auto& sent = *request.mutable_content()->mutable_files();
  for (auto& [path, bytes] : files) sent[path] = std::move(bytes);
  return request;
}

absl::Status RunRender(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const v1::RenderRequest request, RenderRequestOf(invocation));
  using enum Resolver::Catalogs;
  ASSIGN_OR_RETURN(const Resolver resolver,
                   Resolver::Open(invocation, request.has_content() ? kUnused : kRequired));
  const auto pull = [&](std::string_view image,
                        const std::stop_token& /*stop*/) -> absl::StatusOr<bundle::Bundle> {
    RETURN_IF_ERROR(image::ParseReference(image));
    const absl::StatusOr<TextMap> files = FilesOfBundle(invocation, fmt::format("{}{}", kImageScheme, image));
    if (absl::IsInvalidArgument(files.status())) return absl::UnavailableError(files.status().message());
    RETURN_IF_ERROR(files);
    return bundle::Bundle::FromFiles(*files);
  };
  const auto render = [&](const select::CatalogList& catalogs, const v1::RenderRequest& asked,
                          v1::RenderResponse& answer) {
    return api::Render(catalogs, pull, {}, asked, answer);
  };
  ASSIGN_OR_RETURN(const auto response, resolver.Ask<v1::RenderResponse>("Render", render, request));
  json::Array items;
  for (const std::string& text : response.objects()) {
    ASSIGN_OR_RETURN(items.emplace_back(nullptr), json::Parse(text));
  }
  return PrintList(std::move(items), invocation.Get(kRenderOutput), invocation.session.out);
}

}  // namespace

Command RenderCommand() {
  return {
      .name = "render",
      .summary = "Print the objects that install a bundle",
      .details =
          "Prints a Kubernetes List, without what a rollout adds, such as owner labels. A bundle that is\n"
          "malformed or unsupported, or a configuration that does not suit it, exits with 1.",
      .options = WithResolverOptions({kBundle, kNamespace, kConfig, kCertProvider, kRenderOutput}),
      .examples = {{"A bundle that you are writing", "./bundle -n operators"},
                   {"An image, with settings",
                    "oci://quay.io/example/etcd-bundle:0.9.4 -n etcd --config config.yaml"},
                   {"A bundle from a cluster's catalogs", "etcd.v0.9.4 -n etcd"}},
      .run = RunRender};
}

}  // namespace chandler::cli
