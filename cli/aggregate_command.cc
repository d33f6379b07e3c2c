#include <absl/time/clock.h>

#include "cli/output.h"
#include "cli/sources.h"
#include "cli/terminal.h"
#include "services/status/aggregate/aggregate.h"

namespace chandler::cli {
namespace {

const Option kClusterOperatorFile = {.name = "CLUSTEROPERATOR_FILE",
                                     .help = "A file with one ClusterOperator; - is standard input",
                                     .required = true,
                                     .takes_path = true};
const Option kReporter = {.name = "--reporter",
                          .value = "NAME",
                          .help = "A reporter whose conditions count, in the order of their messages",
                          .letter = 'r',
                          .required = true,
                          .repeats = true};

absl::StatusOr<json::Value> ReadClusterOperator(const std::string& path) {
  const auto expected = [&](std::string_view what) {
    return absl::InvalidArgumentError(fmt::format("{}: expected {}", path, what));
  };
  ASSIGN_OR_RETURN(const std::vector<json::Value> documents, ReadDocuments(path));
  if (documents.size() != 1) return expected("one ClusterOperator");
  const json::Array& items = json::Items(documents.front(), "items");
  const json::Value& object = items.size() == 1 ? items.front() : documents.front();
  const std::string_view kind = json::Text(object, "kind");
  if (kind.empty() ? !json::At(object, "status").is_object() : kind != "ClusterOperator") {
    return expected("one ClusterOperator");
  }
  const json::Value& list = json::At(object, "status.conditions");
  const auto is_condition = [](const json::Value& item) {
    return json::At(item, "type").is_string() && json::At(item, "status").is_string();
  };
  if ((!list.is_null() && !list.is_array()) || !std::ranges::all_of(json::Items(list), is_condition)) {
    return expected(
        R"(status.conditions to be a list, each with a type and a status such as "True" in quotes)");
  }
  return object;
}

absl::Status RunAggregate(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const json::Value object, ReadClusterOperator(invocation.Get(kClusterOperatorFile)));
  const std::span<const std::string> reporters = invocation.All(kReporter);
  ASSIGN_OR_RETURN(
      const aggregate::Settings settings,
      aggregate::AdHocSettings(json::Text(object, "metadata.name"), {reporters.begin(), reporters.end()}));
  const conditions::Conditions answer =
      aggregate::Aggregate(settings, aggregate::StoredFromJson(json::At(object, "status")), absl::Now())
          .status.conditions;

  const Stream& out = invocation.session.out;
  if (const std::string format = invocation.Get(kOutput); format != "text") {
    json::Object data;
    data["conditions"] = conditions::ToJson(answer);
    return PrintData(data, format, out);
  }
  std::vector<Row> rows;
  for (const conditions::Condition& condition : answer) {
    const std::vector<std::string_view> lines = Split(condition.message, '\n');
    rows.push_back({{condition.type},
                    {std::string(ToText(condition.status))},
                    {condition.reason},
                    {std::string(lines.front())}});
    for (const std::string_view line : std::span(lines).subspan(1))
      rows.push_back({{}, {}, {}, {std::string(line)}});
  }
  PrintTable(out, {"TYPE", "STATUS", "REASON", "MESSAGE"}, std::move(rows));
  return absl::OkStatus();
}

}  // namespace

Command AggregateCommand() {
  return {.name = "aggregate",
          .summary = "Derive a ClusterOperator's four conditions from its reporters'",
          .details =
              "This is what the status service does, with its default time limits, except that no\n"
              "reporter counts as silent. A condition without a time counts as having just changed.",
          .options = {kClusterOperatorFile, kReporter, kOutput},
          .examples = {{"A saved object", "storage.yaml --reporter Provisioner --reporter Snapshots"},
                       {"From a cluster", "<(kubectl get co chandler -o yaml) -r Watcher -r Resolver"}},
          .run = RunAggregate};
}

}  // namespace chandler::cli
