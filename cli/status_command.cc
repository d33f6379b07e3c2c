#include <list>
#include <ostream>
#include <thread>

#include <absl/strings/str_replace.h>
#include <absl/synchronization/mutex.h>
#include <absl/time/clock.h>

#include "chandler/status/v1/status.pb.h"
#include "cli/cluster.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/standing.h"
#include "cli/terminal.h"
#include "libs/common/kube/follow.h"
#include "libs/common/kube/list_watch.h"

namespace chandler::cli {
namespace {

const Option kWatch = {
    .name = "--watch", .help = "Show it again after each change, until interrupted", .letter = 'w'};
const Option kReporters = {.name = "--reporters",
                           .help = "Ask the status service what each of Chandler's components reports"};

constexpr absl::Duration kRedrawInterval = absl::Milliseconds(100);
constexpr size_t kMaxShownMessageBytes = 300;

// What is known of one kind.
struct KindView {
  std::map<std::string, Standing> standings;  // By name.
  std::string problem;                        // Why they are missing or out of date.

  bool operator==(const KindView&) const = default;
};

absl::Status AddStanding(size_t kind, std::string_view text, KindView& view) {
  ASSIGN_OR_RETURN(const json::Value object, json::Parse(text));
  view.standings[kube::NameOf(object)] = StandingOf(kind, object);
  return absl::OkStatus();
}

std::string ProblemWith(size_t kind, const absl::Status& cause) {
  return fmt::format("cannot read {}s: {}", StatusKinds()[kind].kind, cause);
}

Row RowOf(const Standing& one) {
  std::string message = one.level == Level::kHealthy ? "" : absl::StrReplaceAll(one.message, {{"\n", "; "}});
  if (message.size() > kMaxShownMessageBytes)
    message = fmt::format("{}...", CutAtCharacter(message, kMaxShownMessageBytes));
  return {{StatusKinds()[one.kind].kind},
          {one.name},
          {one.state, InkOf(one.level)},
          {one.version},
          {one.reason},
          {std::move(message)}};
}

absl::Status PrintStatus(const std::vector<KindView>& views, const Invocation& invocation) {
  std::vector<Standing> all;
  for (const KindView& view : views) {
    if (!view.problem.empty()) Warn(invocation.session.err, view.problem);
    for (const auto& [name, standing] : view.standings) all.push_back(standing);
  }
  std::ranges::sort(all);
  const Stream& out = invocation.session.out;
  if (const std::string format = invocation.Get(kOutput); format != "text") {
    json::Object data;
    json::Array& items = data["items"].emplace_array();
    for (const Standing& one : all) {
      items.emplace_back(json::Object{{"kind", StatusKinds()[one.kind].kind},
                                      {"name", one.name},
                                      {"healthy", one.level != Level::kUnhealthy},
                                      {"state", one.state},
                                      {"version", one.version},
                                      {"reason", one.reason},
                                      {"message", one.message}});
    }
    return PrintData(data, format, out);
  }
  std::vector<Row> rows(all.size());
  std::ranges::transform(all, rows.begin(), RowOf);
  if (rows.empty()) {
    out.text << "No ClusterOperators, catalogs or extensions.\n";
  } else {
    PrintTable(out, {"KIND", "NAME", "STATE", "VERSION", "REASON", "MESSAGE"}, std::move(rows));
  }
  return absl::OkStatus();
}

// A kind that the caller may not list is left out with a warning, unless that goes for all.
absl::StatusOr<std::vector<KindView>> ListStatus(kube::Client& client) {
  std::vector<KindView> views(StatusKinds().size());
  for (size_t kind = 0; kind < views.size(); ++kind) {
    const auto add = [&](std::string_view text) { return AddStanding(kind, text, views[kind]); };
    const absl::Status listed =
        kube::ListAll(client, {StatusKinds()[kind]}, /*metadata_only=*/false, add).status();
    if (listed.ok() || kube::IsGone(listed)) continue;
    views[kind].problem = ProblemWith(kind, listed);
    if (!absl::IsPermissionDenied(listed)) return absl::UnavailableError(views[kind].problem);
  }
  if (std::ranges::count(views, "", &KindView::problem) == 0)
    return absl::PermissionDeniedError(views.back().problem);
  return views;
}

// Keeps the view of one kind up to date, from a thread of its own.
class KindFollower final : public kube::Follower {
 public:
  KindFollower(kube::Client& client, size_t kind, KindView first)
      : kind_(kind), view_(std::move(first)), thread_([this, &client](const std::stop_token& stop) {
          kube::Follow(client, {StatusKinds()[kind_]}, /*metadata_only=*/false, *this, stop);
        }) {}

  KindView view() const {
    const absl::MutexLock lock(&mutex_);
    return view_;
  }

  void OnListStart() override { listed_ = {}; }
  absl::Status OnListed(std::string_view text) override { return AddStanding(kind_, text, listed_); }
  void OnListEnd(std::string_view /*resource_version*/) override {
    const absl::MutexLock lock(&mutex_);
    view_ = listed_;
  }
  void OnWatching() override {
    const absl::MutexLock lock(&mutex_);
    view_.problem.clear();
  }
  absl::Status OnChanged(std::string_view text) override {
    const absl::MutexLock lock(&mutex_);
    return AddStanding(kind_, text, view_);
  }
  absl::Status OnDeleted(std::string_view text) override {
    ASSIGN_OR_RETURN(const kube::Object object, kube::ReadObject(text));
    const absl::MutexLock lock(&mutex_);
    view_.standings.erase(object.name);
    return absl::OkStatus();
  }
  void OnFailure(const absl::Status& cause) override {
    const absl::MutexLock lock(&mutex_);
    if (view_.problem.empty()) view_.problem = ProblemWith(kind_, cause);
  }
  void AwaitKind(const std::stop_token& stop) override {
    OnListEnd("");
    Follower::AwaitKind(stop);
  }

 private:
  const size_t kind_;
  KindView listed_;
  mutable absl::Mutex mutex_;
  KindView view_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

// Ends only when standard output does.
absl::Status WatchStatus(kube::Client& client, std::vector<KindView> views, const Invocation& invocation) {
  std::list<KindFollower> followers;
  for (size_t kind = 0; kind < views.size(); ++kind) followers.emplace_back(client, kind, views[kind]);
  const Stream& out = invocation.session.out;
  const std::string format = invocation.Get(kOutput);
  const bool redraws = out.terminal && format == "text";
  std::vector<KindView> shown;
  do {
    std::ranges::transform(followers, views.begin(), &KindFollower::view);
    if (views != shown) {
      if (redraws) out.text << "\x1b[H\x1b[2J" << std::flush;
      if (!redraws && !shown.empty()) out.text << (format == "yaml" ? "---\n" : "\n");
      RETURN_IF_ERROR(PrintStatus(views, invocation));
      out.text.flush();
      shown = views;
    }
    absl::SleepFor(kRedrawInterval);
  } while (out.text);
  return absl::OkStatus();
}

absl::Status PrintReporters(const Invocation& invocation) {
  if (invocation.Has(kWatch))
    return absl::InvalidArgumentError("--watch does not go with --reporters or --server");
  ASSIGN_OR_RETURN(const Remote remote, Remote::Connect(invocation, kStatusService));
  status::v1::GetStatusResponse response;
  RETURN_IF_ERROR(
      remote.Call("/chandler.status.v1.StatusService/GetStatus", status::v1::GetStatusRequest(), response));
  const Stream& out = invocation.session.out;
  if (const std::string format = invocation.Get(kOutput); format != "text")
    return PrintData(response, format, out);
  std::vector<Row> rows;
  for (const status::v1::Reporter& reporter : response.reporters()) {
    if (reporter.conditions().empty())
      rows.push_back({{reporter.name()}, {}, {}, {}, {"it has not reported"}});
    for (const type::v1::Condition& one : reporter.conditions())
      rows.push_back({{reporter.name()}, {one.type()}, {one.status()}, {one.reason()}, {one.message()}});
  }
  PrintTable(out, {"REPORTER", "TYPE", "STATUS", "REASON", "MESSAGE"}, std::move(rows));
  return absl::OkStatus();
}

absl::Status RunStatus(const Invocation& invocation) {
  if (invocation.Has(kReporters) || invocation.Has(kServer)) return PrintReporters(invocation);
  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  ASSIGN_OR_RETURN(std::vector<KindView> views, ListStatus(*client));
  return invocation.Has(kWatch) ? WatchStatus(*client, std::move(views), invocation)
                                : PrintStatus(views, invocation);
}

}  // namespace

Command StatusCommand() {
  return {.name = "status",
          .summary = "Show a cluster's ClusterOperators, catalogs and extensions, the unhealthy first",
          .details =
              "It reads the API server with your own rights, so it works while Chandler is down.\n"
              "Long messages are cut, except with -o json or -o yaml.",
          .options = WithRemoteOptions({kWatch, kReporters, kOutput}),
          .examples = {{"What is wrong?", ""}, {"During an upgrade", "--watch"}},
          .run = RunStatus};
}

}  // namespace chandler::cli
