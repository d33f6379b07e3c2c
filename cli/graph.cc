#include "cli/graph.h"

#include <algorithm>
#include <map>

#include "cli/question.h"
#include "services/resolver/version/catalog_range.h"

namespace chandler::cli {
namespace {

struct Vertex {
  const v1::Bundle* bundle = nullptr;
  std::optional<version::Version> version;
  std::vector<const v1::ChannelEntry*> entries;  // In the requested channels.
};

std::vector<Vertex> HighestFirst(const std::vector<const v1::Bundle*>& bundles,
                                 const v1::ResolveRequest& request) {
  std::vector<Vertex> vertices;
  for (const v1::Bundle* bundle : bundles) {
    Vertex& vertex = vertices.emplace_back(Vertex{bundle});
    const auto release =
        bundle->has_release() ? std::optional<std::string_view>(bundle->release()) : std::nullopt;
    if (const auto parsed = version::ParseWithRelease(bundle->version(), release); parsed.ok())
      vertex.version = *parsed;
    for (const v1::ChannelEntry& entry : bundle->entries()) {
      if (request.channels().empty() ||
          std::count(request.channels().begin(), request.channels().end(), entry.channel()) > 0)
        vertex.entries.push_back(&entry);
    }
  }
  std::ranges::sort(vertices, [](const Vertex& a, const Vertex& b) {
    return a.version == b.version ? a.bundle->name() > b.bundle->name() : a.version > b.version;
  });
  return vertices;
}

std::vector<Graph::Edge> EdgesOf(const std::vector<Vertex>& vertices, std::string_view installed) {
  absl::flat_hash_map<std::string_view, size_t> positions;
  for (size_t i = 0; i < vertices.size(); ++i) positions[vertices[i].bundle->name()] = i;
  std::map<std::pair<size_t, size_t>, std::string_view> kinds;
  const auto link = [&](std::string_view from, size_t to, std::string_view kind) {
    const auto found = positions.find(from);
    if (!from.empty() && found != positions.end() && found->second != to)
      kinds.try_emplace({found->second, to}, kind);
  };
  // By channel, the bundles that no range has taken in yet.
  StringMap<std::vector<const Vertex*>> waiting;
  for (size_t to = 0; to < vertices.size(); ++to) {
    for (const v1::ChannelEntry* entry : vertices[to].entries) link(entry->replaces(), to, "replaces");
    for (const v1::ChannelEntry* entry : vertices[to].entries) {
      for (const std::string& skipped : entry->skips()) link(skipped, to, "skips");
    }
    for (const v1::ChannelEntry* entry : vertices[to].entries) {
      const auto range = version::CatalogRange::Parse(entry->skip_range());
      if (!range.ok()) continue;
      const auto [sources, is_new] = waiting.try_emplace(entry->channel());
      if (is_new) {
        for (const Vertex& vertex : vertices) sources->second.push_back(&vertex);
      }
      std::erase_if(sources->second, [&](const Vertex* from) {
        if (from == &vertices[to] || !from->version || !range->Contains(*from->version)) return false;
        link(from->bundle->name(), to, "skipRange");
        return from->bundle->name() != installed;
      });
    }
  }
  std::vector<Graph::Edge> edges;
  edges.reserve(kinds.size());
  for (const auto& [ends, kind] : kinds) edges.push_back({ends.first, ends.second, kind});
  return edges;
}

}  // namespace

Graph BuildGraph(const v1::ResolveRequest& request, const v1::ListBundlesResponse& offered,
                 const v1::Bundle& chosen) {
  Graph graph = {request.package_name(), (chosen.catalog().empty() ? offered.bundles(0) : chosen).catalog()};
  std::vector<const v1::Bundle*> bundles;
  for (const v1::Bundle& bundle : offered.bundles()) {
    if (bundle.catalog() == graph.catalog) bundles.push_back(&bundle);
  }
  v1::Bundle installed;
  installed.set_name(request.installed().name());
  installed.set_version(request.installed().version());
  if (request.has_installed() && std::ranges::count(bundles, installed.name(), &v1::Bundle::name) == 0)
    bundles.push_back(&installed);

  const std::vector<Vertex> vertices = HighestFirst(bundles, request);
  for (const Vertex& vertex : vertices) {
    const v1::Bundle& bundle = *vertex.bundle;
    graph.nodes.push_back({.name = bundle.name(),
                           .version = FullVersion(bundle),
                           .installed = request.has_installed() && bundle.name() == installed.name(),
                           .chosen = !chosen.catalog().empty() && bundle.name() == chosen.name(),
                           .deprecated = bundle.deprecated()});
    for (const v1::ChannelEntry* entry : vertex.entries)
      graph.nodes.back().channels.push_back(entry->channel());
  }
  graph.edges = EdgesOf(vertices, installed.name());
  return graph;
}

}  // namespace chandler::cli
