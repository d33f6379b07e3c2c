#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>
#include <sys/resource.h>

#include "bench/load/meter.h"
#include "bench/load/parts.h"
#include "bench/load/stage.h"
#include "libs/common/base/files.h"
#include "tests/support/base/process.h"

namespace chandler::load {
namespace {

constexpr int kRuns = 5;

// A command line. A word in capitals stands for a path or an address.
struct Step {
  std::string line;
  int exit_code = 0;
};

// Steps that build on each other, and leave the cluster as they found it.
using Round = std::vector<Step>;

Step Install(const Operator& one) {
  return {fmt::format("install {0} -n {0} --create-namespace --version {1} --approval manual", one.package,
                      one.from)};
}

Round Lifecycle(const Operator& one) {
  return {Install(one),
          {fmt::format("preview {} --version {} --server RESOLVER", one.package, one.to)},
          {fmt::format("upgrade {} --version {}", one.package, one.to)},
          {"approve " + one.package},
          {"history " + one.package},
          {"why " + one.package},
          {"list"},
          {"status"},
          {"rollback " + one.package},
          {"uninstall " + one.package}};
}

std::vector<Round> Rounds() {
  std::vector<Round> rounds = {
      {{"--help"}},
      {{"completion bash"}},
      {{"install greeter -n greeter --dry-run -o yaml"}},
      {{"aggregate CLUSTEROPERATOR --reporter Watcher --reporter Resolver"}},
      {{"render GREETER -n greeter"}},
      {{"render STRIMZI -n kafka"}},
      {{"render strimzi-kafka-operator.v0.51.0 -n kafka --selector OPERATORS --server RESOLVER"}},
      {{"check-crd GREETER/manifests/greetings.crd.yaml GREETER/manifests/greetings.crd.yaml"}},
      {{"check-crd STRIMZI/manifests/kafkas.kafka.strimzi.io.crd.yaml "
        "NEWER/manifests/kafkas.kafka.strimzi.io.crd.yaml",
        1}},
      {{"solve kuadrant-operator -c WIDE"}},
      {{"validate -c WIDE"}},
      {{"resolve kepler-operator -c oci://IMAGE --ca-dir CAS --cache-dir CACHE"}}};
  for (const char* source : {"-c COMMUNITY/kepler-operator", "-c COMMUNITY", "--server RESOLVER"}) {
    for (const char* question :
         {"resolve kepler-operator", "versions kepler-operator", "solve kepler-operator",
          "graph kepler-operator", "search operator", "validate"})
      rounds.push_back({{fmt::format("{} {}", question, source)}});
  }
  rounds.insert(rounds.end(),
                {{{"status --reporters --server STATUS"}},
                 {{"migrate --all --dry-run"}},  // There is nothing to move.
                 Lifecycle(kSample),
                 Lifecycle(kUsual),
                 {Install(kLarge),
                  // The release drops a stored version, which blocks it.
                  {fmt::format("preview {} --version {} --server RESOLVER", kLarge.package, kLarge.to), 1},
                  {"uninstall " + kLarge.package}}});
  return rounds;
}

absl::Duration CpuOfChildren() {
  rusage usage = {};
  getrusage(RUSAGE_CHILDREN, &usage);
  return absl::DurationFromTimeval(usage.ru_utime) + absl::DurationFromTimeval(usage.ru_stime);
}

void TimeRound(const Round& round, const TextMap& words) {
  std::vector<std::vector<absl::Duration>> wall(round.size());
  std::vector<std::vector<absl::Duration>> cpu(round.size());
  for (int run = 0; run < kRuns; ++run) {
    for (size_t i = 0; i < round.size(); ++i) {
      std::vector<std::string> arguments;
      for (const std::string_view word : Split(round[i].line, ' '))
        arguments.push_back(absl::StrReplaceAll(ToAbsl(word), words));
      const std::vector<std::string> command = test::ChandlerCommand(arguments);
      const absl::Duration cpu_before = CpuOfChildren();
      const absl::Time start = absl::Now();
      const test::Finished finished = test::Run(command);
      wall[i].push_back(absl::Now() - start);
      cpu[i].push_back(CpuOfChildren() - cpu_before);
      if (finished.exit_code != round[i].exit_code)
        throw std::runtime_error(fmt::format("{} exited with {}:\n{}{}", round[i].line, finished.exit_code,
                                             CutAtCharacter(finished.out, 1000), finished.err));
    }
  }
  for (size_t i = 0; i < round.size(); ++i)
    fmt::print("| `{}` | {} | {} |\n", round[i].line, Percentile(wall[i], 50), Percentile(cpu[i], 50));
}

}  // namespace

void TimeCommands(std::string_view filter) {
  ServeCatalogs();
  const TempDir scratch = TempDir::Create().value();
  const TextMap words = {{"COMMUNITY", CorpusCatalog("community-v4.20")},
                         {"WIDE", CorpusCatalog("community-wide")},
                         {"IMAGE", PushCorpusCatalog("community-v4.20")},
                         {"OPERATORS", "olm.operatorframework.io/metadata.name=operators"},
                         {"GREETER", kSample.Folder(kSample.from)},
                         {"STRIMZI", kLarge.Folder(kLarge.from)},
                         {"NEWER", kLarge.Folder(kLarge.to)},
                         {"CLUSTEROPERATOR", scratch.path() / "chandler.json"},
                         {"CAS", scratch.path() / "cas"},
                         {"CACHE", scratch.path() / "cache"},
                         {"RESOLVER", test::AddressOf("resolver")},
                         {"STATUS", test::AddressOf("status")}};
  Must(WriteFile(words.at("CLUSTEROPERATOR"),
                 json::Serialize(test::GetObject(test::ClusterOperatorRef("chandler")))));
  Must(WriteFile(words.at("CAS") + "/ca.crt", ReadFile(test::ClusterEnv("CHANDLER_CA")).value()));
  PrintHeading({"Command", "Median, ms", "Its CPU, ms"});
  for (const Round& round : Rounds()) {
    if (std::ranges::any_of(round,
                            [&](const Step& step) { return step.line.find(filter) != std::string::npos; }))
      TimeRound(round, words);
  }
}

}  // namespace chandler::load
