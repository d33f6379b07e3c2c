#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "chandler/resolver/v1/resolver.pb.h"
#include "cli/cli.h"
#include "libs/common/json/json.h"

namespace chandler::cli {

// The upgrades between a package's bundles in one catalog.
struct Graph {
  struct Node {
    std::string name;
    std::string version;
    std::vector<std::string> channels;
    bool installed = false;
    bool chosen = false;
    bool deprecated = false;
  };

  struct Edge {
    size_t from = 0;  // Both are positions in `nodes`.
    size_t to = 0;
    std::string_view kind;  // "replaces", "skips" or "skipRange": the first that joins the two.
  };

  std::string package;
  std::string catalog;
  std::vector<Node> nodes;  // Highest version first.
  std::vector<Edge> edges;  // By `from`, then by `to`.
};

// The graph of the `offered` bundles, of which there is at least one, in the request's channels. The catalog
// is that of `chosen`, which may be empty, or else of the first. Ranges can join every pair of bundles, so
// only the installed one keeps all its skipRange edges, and any other the one that leads furthest in each
// channel.
Graph BuildGraph(const resolver::v1::ResolveRequest& request,
                 const resolver::v1::ListBundlesResponse& offered, const resolver::v1::Bundle& chosen);

// In all of these, text from the catalog stays text.
void PrintAsText(const Graph& graph, const Stream& stream);
std::string ToMermaid(const Graph& graph);
std::string ToDot(const Graph& graph);
json::Value ToJson(const Graph& graph);

}  // namespace chandler::cli
