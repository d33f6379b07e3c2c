#include "cli/request.h"

#include "cli/extension.h"
#include "cli/question.h"
#include "libs/common/selector/selector.h"
#include "services/resolver/version/range.h"

namespace chandler::cli {
namespace {

const Option kFromCatalog = {.name = "--catalog",
                             .value = "NAME",
                             .help = "Use only these ClusterCatalogs",
                             .letter = 'c',
                             .repeats = true};
const Option kCatalogLabels = {.name = "--selector",
                               .value = "KEY=VALUE,...",
                               .help = "Use only the catalogs with these labels",
                               .letter = 'l'};
const Option kInlineConfig = {.name = "--config",
                              .value = "FILE",
                              .help = "The whole of spec.config.inline; - is standard input",
                              .takes_path = true};
const Option kApprovalMode = {.name = "--approval",
                              .value = "MODE",
                              .help = "Whether upgrades wait for 'approve'",
                              .choices = {"automatic", "manual"}};
const Option kInstallDependencies = {.name = "--install-dependencies",
                                     .help = "Let Chandler add the extensions that it needs"};

// Null if the options leave it alone.
absl::StatusOr<json::Value> CatalogSelectorOf(const Invocation& invocation) {
  json::Value chosen;
  if (invocation.Has(kCatalogLabels)) {
    const std::string text = invocation.Get(kCatalogLabels);
    for (const std::string_view term : Split(text, ',')) {
      const std::vector<std::string_view> parts = Split(term, '=');
      if (parts.size() != 2 || parts.front().ends_with('!'))
        return absl::InvalidArgumentError(fmt::format("--selector {} is not KEY=VALUE,...", Quote(text)));
      json::Edit(chosen, "matchLabels")[Trim(parts.front())] = Trim(parts.back());
    }
  }
  if (const std::span<const std::string> names = invocation.All(kFromCatalog); !names.empty()) {
    json::Edit(chosen)["matchExpressions"].emplace_array().emplace_back(
        json::Object{{"key", select::kCatalogNameLabel},
                     {"operator", "In"},
                     {"values", json::ToArray({names.begin(), names.end()})}});
  }
  RETURN_IF_ERROR(Prefixed("--catalog or --selector", selector::Selector::FromJson(chosen).status()));
  return chosen;
}

// The members of spec.source.catalog that the options give.
absl::StatusOr<json::Object> SourceOf(const Invocation& invocation) {
  json::Object source;
  if (invocation.Has(kRange)) {
    const std::string range = invocation.Get(kRange);
    RETURN_IF_ERROR(BadInput(Prefixed("--version " + Quote(range), version::Range::Parse(range).status())));
    source["version"] = range;
  }
  if (const std::span<const std::string> channels = invocation.All(kChannel); !channels.empty())
    source["channels"] = json::ToArray({channels.begin(), channels.end()});
  ASSIGN_OR_RETURN(json::Value catalogs, CatalogSelectorOf(invocation));
  if (!catalogs.is_null()) source["selector"] = std::move(catalogs);
  if (invocation.Has(kPolicy)) source["upgradeConstraintPolicy"] = invocation.Get(kPolicy);
  return source;
}

absl::StatusOr<json::Object> ReadInlineConfig(const std::string& path) {
  ASSIGN_OR_RETURN(const std::vector<json::Value> documents, ReadDocuments(path));
  if (documents.empty()) return json::Object();
  if (documents.size() == 1 && documents.front().is_object()) return documents.front().get_object();
  return absl::InvalidArgumentError(path + ": expected one document, with settings such as watchNamespace");
}

}  // namespace

std::vector<Option> WithRequestOptions(std::vector<Option> options) {
  options.insert(options.end(), {kRange, kChannel, kFromCatalog, kCatalogLabels, kPolicy, kInlineConfig,
                                 kApprovalMode, kInstallDependencies});
  return options;
}

absl::StatusOr<Amendment> AmendmentOfOptions(const Invocation& invocation) {
  ASSIGN_OR_RETURN(json::Object source, SourceOf(invocation));
  json::Object config;
  if (invocation.Has(kInlineConfig)) {
    ASSIGN_OR_RETURN(config, ReadInlineConfig(invocation.Get(kInlineConfig)));
  }
  return [&invocation, source = std::move(source), config = std::move(config)](json::Value& extension) {
    for (const auto& member : source)
      json::Edit(extension, "spec.source.catalog")[member.key()] = member.value();
    if (invocation.Has(kInlineConfig)) json::Edit(extension, "spec").stable_erase("config");
    if (!config.empty())
      json::Edit(extension, "spec.config") = {{"configType", "Inline"}, {"inline", config}};
    if (invocation.Has(kApprovalMode)) {
      Annotate(extension, controllers::kApprovalAnnotation,
               invocation.Get(kApprovalMode) == "manual" ? controllers::kManualApproval : "");
    }
    if (invocation.Has(kInstallDependencies))
      Annotate(extension, controllers::kDependenciesAnnotation, "Install");
    return absl::OkStatus();
  };
}

}  // namespace chandler::cli
