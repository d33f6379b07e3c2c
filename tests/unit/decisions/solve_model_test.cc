#include <algorithm>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "services/resolver/solve/solve.h"
#include "tests/unit/decisions/sample_dependencies.h"

// Compares the solver with brute force, which shares no code with it.
namespace chandler::solve {
namespace {

struct ToyBundle {
  struct Need {
    std::string package;  // Empty if it needs `api`.
    int lowest = 0;
    int highest = 0;
    std::string api;

    std::string Range() const { return fmt::format(">={}.0.0 <={}.0.0", lowest, highest); }
    bool MetBy(const ToyBundle& bundle) const {
      if (package.empty()) return bundle.api == api;
      return bundle.package == package && bundle.version >= lowest && bundle.version <= highest;
    }
  };

  std::string package;
  int version = 0;
  std::string api;  // May be empty.
  std::vector<Need> needs;
};

// One fact of the problem, named as a Cause names it, and whether a set of bundles obeys it.
using ToyRule = std::pair<Cause::Kind, std::string>;
using ToyRules = std::map<ToyRule, std::function<bool(unsigned)>>;

class ToyWorld {
 public:
  explicit ToyWorld(std::mt19937& random) {
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const auto package = [](int number) { return fmt::format("p{}", number); };
    const auto api = [&] { return fmt::format("K{}", below(3)); };
    for (int number = 0; number < kPackages; ++number) {
      for (int version = 1 + below(3); version > 0; --version) {
        ToyBundle& bundle =
            bundles_.emplace_back(ToyBundle{package(number), version, below(2) == 0 ? api() : ""});
        for (int count = below(3); count > 0; --count) {
          const int lowest = 1 + below(2);
          bundle.needs.push_back(below(3) == 0
                                     ? ToyBundle::Need{.api = api()}
                                     : ToyBundle::Need{package(below(kPackages)), lowest, lowest + below(3)});
        }
      }
      if (number == 0 || below(3) == 0) requests_.push_back(package(number));
    }
  }

  std::string Catalog() const {
    std::map<std::string, std::vector<std::string>> lines;
    for (const ToyBundle& bundle : bundles_) {
      std::string properties = bundle.api.empty() ? "" : sample::Provides(bundle.api);
      for (const ToyBundle::Need& need : bundle.needs)
        properties +=
            need.package.empty() ? sample::NeedsApi(need.api) : sample::Needs(need.package, need.Range());
      lines[bundle.package].insert(lines[bundle.package].begin(), properties);
    }
    std::string text;
    for (const auto& [package, line] : lines) text += sample::Line(package, line);
    return text;
  }

  Question ToQuestion() const {
    Question question;
    for (const std::string& package : requests_) question.requests.push_back({.package = package});
    return question;
  }

  ToyRules Rules() const {
    using enum Cause::Kind;
    ToyRules rules;
    const auto api_text = [](const std::string& api) { return fmt::format("API {} (x.io/v1)", api); };
    for (const std::string& package : requests_)
      rules[{kRequested, package}] = [any = OfPackage(package)](unsigned set) { return (set & any) != 0; };
    std::map<std::string, std::pair<unsigned, unsigned>> needs;  // Who has each, and who meets it.
    for (size_t i = 0; i < bundles_.size(); ++i) {
      const ToyBundle& bundle = bundles_[i];
      rules[{kOnePerPackage, bundle.package}] = [all = OfPackage(bundle.package)](unsigned set) {
        return std::popcount(set & all) <= 1;
      };
      if (!bundle.api.empty()) {
        const unsigned providers = Meeting({.api = bundle.api});
        rules[{kOneProvider, api_text(bundle.api)}] = [this, providers](unsigned set) {
          set &= providers;
          return set == 0 || (set & ~OfPackage(bundles_[std::countr_zero(set)].package)) == 0;
        };
      }
      for (const ToyBundle::Need& need : bundle.needs) {
        auto& [holders, passers] =
            needs[need.package.empty() ? api_text(need.api)
                                       : fmt::format("package {} {}", need.package, need.Range())];
        holders |= 1U << i;
        passers = Meeting(need);
      }
    }
    for (const auto& [text, masks] : needs)
      rules[{kNeeds, text}] = [both = masks](unsigned set) {
        return (set & both.first) == 0 || (set & both.second) != 0;
      };
    return rules;
  }

  bool CanHold(const ToyRules& rules) const {
    for (unsigned set = 0; set < 1U << bundles_.size(); ++set) {
      if (std::ranges::all_of(rules, [&](const auto& rule) { return rule.second(set); })) return true;
    }
    return false;
  }

  // The first solution that plain backtracking finds, as bundles' names.
  std::set<std::string> Preferred() const {
    std::vector<unsigned> choices;
    choices.reserve(requests_.size());
    for (const std::string& package : requests_) choices.push_back(OfPackage(package));
    const unsigned set = Backtrack(choices, 0, 0);
    std::set<std::string> names;
    for (size_t i = 0; i < bundles_.size(); ++i) {
      if ((set >> i & 1) != 0)
        names.insert(fmt::format("{}.v{}.0.0", bundles_[i].package, bundles_[i].version));
    }
    return names;
  }

 private:
  static constexpr int kPackages = 4;

  unsigned Meeting(const ToyBundle::Need& need) const {
    unsigned set = 0;
    for (size_t i = 0; i < bundles_.size(); ++i) set |= need.MetBy(bundles_[i]) ? 1U << i : 0;
    return set;
  }
  unsigned OfPackage(const std::string& package) const { return Meeting({package, 1, 3}); }

  // Zero if there is none.
  unsigned Backtrack(const std::vector<unsigned>& choices, size_t next, unsigned set) const {
    if (next == choices.size()) return set;
    if ((choices[next] & set) != 0) return Backtrack(choices, next + 1, set);
    for (size_t i = 0; i < bundles_.size(); ++i) {
      const ToyBundle& bundle = bundles_[i];
      const unsigned rivals =
          OfPackage(bundle.package) | (bundle.api.empty() ? 0 : Meeting({.api = bundle.api}));
      if ((choices[next] >> i & 1) == 0 || (set & rivals) != 0) continue;
      std::vector<unsigned> more = choices;
      for (const ToyBundle::Need& need : bundle.needs) more.push_back(Meeting(need));
      if (const unsigned found = Backtrack(more, next + 1, set | 1U << i)) return found;
    }
    return 0;
  }

  std::vector<ToyBundle> bundles_;  // In the order of preference.
  std::vector<std::string> requests_;
};

void ExpectMinimal(const ToyWorld& world, const Conflict& conflict) {
  const ToyRules all = world.Rules();
  ToyRules named;
  for (const Cause& cause : conflict.causes)
    named.emplace(ToyRule(cause.kind, cause.subject), all.at({cause.kind, cause.subject}));
  EXPECT_FALSE(world.CanHold(named)) << Explain(conflict);
  for (const auto& rule : named) {
    ToyRules fewer = named;
    fewer.erase(rule.first);
    EXPECT_TRUE(world.CanHold(fewer)) << rule.first.second << " is spare in\n" << Explain(conflict);
  }
  EXPECT_LE(Split(Explain(conflict), '\n').size(), kMaxConflictLines);
}

TEST(SolveModelTest, AgreesWithBruteForceOnVerdictPreferenceAndMinimalConflict) {
  std::map<std::string, int> counts;
  for (unsigned seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    const ToyWorld world(random);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, world.Catalog()));
    const select::CatalogList catalogs = sample::Main(world.Catalog());
    const Outcome outcome = Solve(world.ToQuestion(), catalogs).value().outcome;
    ASSERT_EQ(!outcome.conflict, world.CanHold(world.Rules()));
    ++counts[outcome.conflict ? "conflict" : outcome.used_sat ? "search" : "descent"];
    if (outcome.conflict) ExpectMinimal(world, *outcome.conflict);
    std::set<std::string> names;
    for (const Pick& pick : outcome.picks) names.emplace(pick.option.bundle->name);
    ASSERT_EQ(names, world.Preferred());
  }
  for (const char* path : {"conflict", "search", "descent"}) EXPECT_GT(counts[path], 50) << path;
}

}  // namespace
}  // namespace chandler::solve
