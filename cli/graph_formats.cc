#include <ostream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include "cli/graph.h"
#include "cli/terminal.h"

namespace chandler::cli {
namespace {

struct Look {
  Ink ink = Ink::kPlain;
  std::string_view fill;  // Light, for black text.
};

Look LookOf(const Graph::Node& node) {
  if (node.chosen) return {Ink::kGreen, "#c8e6c9"};
  if (node.installed) return {Ink::kCyan, "#bbdefb"};
  if (node.deprecated) return {Ink::kYellow, "#ffe0b2"};
  return {};
}

std::string MarksOf(const Graph::Node& node) {
  std::vector<std::string_view> marks;
  if (node.installed) marks.emplace_back("installed");
  if (node.chosen) marks.emplace_back("chosen");
  if (node.deprecated) marks.emplace_back("deprecated");
  return fmt::to_string(fmt::join(marks, ", "));
}

std::string LabelOf(const Graph::Node& node, std::string (*escape)(std::string_view),
                    std::string_view line_break) {
  std::string label = escape(node.name);
  if (!node.channels.empty())
    label.append(line_break).append(escape(fmt::to_string(fmt::join(node.channels, ", "))));
  if (const std::string marks = MarksOf(node); !marks.empty())
    label += fmt::format("{}({})", line_break, marks);
  return label;
}

// Mermaid reads HTML, Markdown and directives even between quotes, so punctuation goes as entity codes.
std::string MermaidText(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    const bool is_safe = !absl::ascii_ispunct(c) || c == '.' || c == '-' || c == ',';
    escaped += is_safe ? std::string(1, c) : fmt::format("#{};", static_cast<int>(c));
  }
  return escaped.empty() ? " " : escaped;
}

std::string DotText(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

}  // namespace

void PrintAsText(const Graph& graph, const Stream& stream) {
  std::vector<Row> rows;
  auto edge = graph.edges.begin();
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    std::vector<std::string> upgrades;
    for (; edge != graph.edges.end() && edge->from == i; ++edge) {
      const Graph::Node& target = graph.nodes[edge->to];
      upgrades.push_back(target.version.empty() ? target.name : target.version);
      if (edge->kind != "replaces") upgrades.back() += fmt::format(" ({})", edge->kind);
    }
    const Graph::Node& node = graph.nodes[i];
    const Ink ink = LookOf(node).ink;
    rows.push_back({{node.version, ink},
                    {node.name, ink},
                    {MarksOf(node), ink},
                    {fmt::to_string(fmt::join(node.channels, ","))},
                    {fmt::to_string(fmt::join(upgrades, ", "))}});
  }
  stream.text << fmt::format("Package {} in catalog {}\n\n", Printable(graph.package),
                             Printable(graph.catalog));
  PrintTable(stream, {"VERSION", "BUNDLE", "STATE", "CHANNELS", "UPGRADES TO"}, std::move(rows));
}

std::string ToMermaid(const Graph& graph) {
  std::string text = "flowchart BT\n";
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    text += fmt::format("  n{}[\"{}\"]\n", i, LabelOf(graph.nodes[i], MermaidText, "<br>"));
    if (const Look look = LookOf(graph.nodes[i]); !look.fill.empty())
      text += fmt::format("  style n{} fill:{},color:#000\n", i, look.fill);
  }
  for (const Graph::Edge& edge : graph.edges) {
    const std::string arrow = edge.kind == "replaces" ? "-->" : fmt::format("-.->|{}|", edge.kind);
    text += fmt::format("  n{} {} n{}\n", edge.from, arrow, edge.to);
  }
  return text;
}

std::string ToDot(const Graph& graph) {
  std::string text =
      fmt::format("digraph \"{}\" {{\n  rankdir=BT;\n  node [shape=box];\n", DotText(graph.package));
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Look look = LookOf(graph.nodes[i]);
    text += fmt::format("  n{} [label=\"{}\"{}];\n", i, LabelOf(graph.nodes[i], DotText, "\\n"),
                        look.fill.empty() ? "" : fmt::format(", style=filled, fillcolor=\"{}\"", look.fill));
  }
  for (const Graph::Edge& edge : graph.edges) {
    text += fmt::format("  n{} -> n{}{};\n", edge.from, edge.to,
                        edge.kind == "replaces" ? "" : fmt::format(" [style=dashed, label={}]", edge.kind));
  }
  return text + "}\n";
}

json::Value ToJson(const Graph& graph) {
  json::Array bundles;
  for (const Graph::Node& node : graph.nodes) {
    bundles.push_back(json::Object{{"name", node.name},
                                   {"version", node.version},
                                   {"channels", json::ToArray(node.channels)},
                                   {"installed", node.installed},
                                   {"chosen", node.chosen},
                                   {"deprecated", node.deprecated}});
  }
  json::Array edges;
  for (const Graph::Edge& edge : graph.edges) {
    edges.push_back(json::Object{
        {"from", graph.nodes[edge.from].name}, {"to", graph.nodes[edge.to].name}, {"kind", edge.kind}});
  }
  return json::Object{
      {"package", graph.package}, {"catalog", graph.catalog}, {"bundles", bundles}, {"edges", edges}};
}

}  // namespace chandler::cli
