// Takes one measured step against whatever serves ClusterCatalog and ClusterExtension on a local cluster, and
// prints its figures as JSON. bench/versus and bench/scale put the steps together.

#include <csignal>
#include <span>

#include "bench/fleet/meter.h"
#include "bench/fleet/operators.h"
#include "bench/fleet/witness.h"
#include "tests/support/base/process.h"
#include "tests/support/cluster/objects.h"

namespace chandler::bench {
namespace {

// A controller that backs off after a burst of work is silent for longer than after a single change.
constexpr absl::Duration kShortLull = absl::Milliseconds(1500);
constexpr absl::Duration kLongLull = absl::Seconds(6);

struct Task {
  std::vector<std::string> processes;
  std::vector<std::string> words;

  int Number(size_t index) const { return std::stoi(words.at(index)); }

  // From the words FIRST COUNT.
  std::vector<std::string> Packages() const {
    std::vector<std::string> packages(Number(1));
    for (int i = 0; i < Number(1); ++i) packages[i] = PackageName(Number(0) + i);
    return packages;
  }
};

void SendOrThrow(std::vector<kube::Call> calls) {
  for (const absl::StatusOr<std::string>& reply : test::Admin().SendAll(std::move(calls))) {
    if (!reply.ok()) throw std::runtime_error(reply.status().ToString());
  }
}

json::Object ServeImage(const Task& task, const std::string& name, const std::string& image) {
  Witness catalogs({test::CatalogRef("").gvk}, ServedImage);
  Meter meter(task.processes);
  SendOrThrow({ApplyCatalog(name, image)});
  return meter.Finish(kShortLull, catalogs.Await(name, image));
}

json::Object Serve(const Task& task) {
  return ServeImage(task, task.words.at(0), PushRealCatalog(task.words.at(1), task.words.at(0)));
}

json::Object Offer(const Task& task) {
  return ServeImage(task, kFleet, Publish(task.Packages(), "1.0.0", task.words.at(2) == "crd"));
}

json::Object Install(const Task& task) {
  const std::vector<std::string> packages = task.Packages();
  std::vector<kube::Call> calls;
  std::ranges::transform(packages, std::back_inserter(calls), CreateExtension);
  Witness extensions({test::ExtensionRef("").gvk}, InstalledVersion);
  Meter meter(task.processes);
  SendOrThrow(std::move(calls));
  absl::Time last = meter.start();
  for (const std::string& package : packages) last = std::max(last, extensions.Await(package, "1.0.0"));
  return meter.Finish(packages.size() == 1 ? kShortLull : kLongLull, last);
}

json::Object Upgrade(const Task& task) {
  const std::string package = PackageName(task.Number(0));
  const std::string image = Publish({package}, "1.1.0", true);
  Witness extension({.gvk = test::ExtensionRef("").gvk, .field_selector = "metadata.name=" + package},
                    InstalledVersion);
  test::Admin().Discover(test::CatalogRef("").gvk).IgnoreError();
  Meter meter(task.processes);
  SendOrThrow({ApplyCatalog(kFleet, image)});
  return meter.Finish(kShortLull, extension.Await(package, "1.1.0"));
}

json::Object Repair(const Task& task) {
  const kube::Ref ref = {{"", "v1", "ConfigMap"}, kFleet, PackageName(task.Number(0))};
  const auto uid_of = [](const json::Value& object) {
    return std::string(json::Text(object, "metadata.uid"));
  };
  const std::string uid = uid_of(test::GetObject(ref));
  Witness victim({.gvk = ref.gvk, .ns = ref.ns, .field_selector = "metadata.name=" + ref.name}, uid_of);
  Meter meter(task.processes);
  SendOrThrow({kube::Delete(ref, uid)});
  return meter.Finish(kShortLull, victim.AwaitOtherThan(ref.name, uid));
}

json::Object Clutter(const Task& task) {
  constexpr size_t kBatch = 50;
  std::vector<kube::Call> calls;
  const auto create = [&](const kube::Ref& ref, json::Value object) {
    json::Edit(object).insert({{"apiVersion", "v1"}, {"kind", ref.gvk.kind}});
    json::Edit(object, "metadata")["name"] = ref.name;
    calls.push_back(kube::Create(ref, json::Serialize(object)));
    if (calls.size() == kBatch) SendOrThrow(std::exchange(calls, {}));
  };
  Meter meter(task.processes);
  for (int i = 0; i < task.Number(0); ++i)
    create({{"", "v1", "Namespace"}, "", fmt::format("team{}", i)}, {});
  SendOrThrow(std::exchange(calls, {}));
  json::Value secret;
  json::Edit(secret, "stringData")["password"] = std::string(1000, 'x');
  for (int i = 0; i < task.Number(1); ++i)
    create({kube::kSecretKind, fmt::format("team{}", i % task.Number(0)), fmt::format("login{}", i)}, secret);
  SendOrThrow(std::move(calls));
  return meter.Finish(kLongLull, absl::Now());
}

json::Object RunCommand(const Task& task) {
  Meter meter(task.processes);
  const test::Finished finished = test::Run(task.words);
  if (finished.exit_code != 0) throw std::runtime_error(finished.err);
  return meter.Finish(kLongLull);
}

struct Step {
  std::string_view name;
  std::string_view usage;
  json::Object (*take)(const Task&);
};

constexpr Step kSteps[] = {
    {"serve", "NAME REAL_CATALOG    until a new ClusterCatalog serves it", Serve},
    {"offer", "FIRST COUNT crd|plain    until the fleet's catalog holds those operators too", Offer},
    {"install", "FIRST COUNT    until those operators, created at once, are installed", Install},
    {"upgrade", "NUMBER    from a catalog with a new version of that operator until it is installed",
     Upgrade},
    {"repair", "NUMBER    until that operator's deleted ConfigMap is back", Repair},
    {"clutter", "NAMESPACES SECRETS    until that many unrelated objects exist", Clutter},
    {"run", "COMMAND...    until all is quiet after it", RunCommand},
};

int TakeStep(std::span<char*> arguments) {
  for (const Step& step : kSteps) {
    if (arguments.size() < 4 || step.name != arguments[3]) continue;
    test::BorrowCluster(arguments[1]);
    const std::vector<std::string_view> processes = Split(arguments[2], ',');
    const json::Value figures =
        step.take({{processes.begin(), processes.end()}, {arguments.begin() + 4, arguments.end()}});
    fmt::print("{}\n", json::Serialize(figures));
    return 0;
  }
  fmt::print(stderr, "usage: fleet-step CLUSTER_DIR PROCESS[,PROCESS]... STEP\n");
  for (const Step& step : kSteps) fmt::print(stderr, "  {} {}\n", step.name, step.usage);
  return 2;
}

}  // namespace
}  // namespace chandler::bench

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return chandler::bench::TakeStep({argv, static_cast<size_t>(argc)});
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "fleet-step: %s\n", failure.what());
    return 1;
  }
}
