#include "services/resolver/solve/conflict.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "libs/common/base/text.h"

namespace chandler::solve {
namespace {

using CauseKind = Cause::Kind;
using Lack = Cause::Lack;

constexpr size_t kMaxListed = 4;
constexpr size_t kMaxQuotedBytes = 240;
constexpr size_t kMaxIndent = 6;

std::string Shortened(std::string_view text) {
  if (text.size() <= kMaxQuotedBytes) return std::string(text);
  return fmt::format("{}...", CutAtCharacter(text, kMaxQuotedBytes));
}

void AddOnce(std::vector<std::string>& list, std::string item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(std::move(item));
}

std::vector<std::string> PackagesOf(std::span<const Release> releases) {
  std::vector<std::string> packages;
  StringSet seen;
  for (const Release& release : releases) {
    if (seen.insert(release.package).second) packages.push_back(release.package);
  }
  return packages;
}

// Highest first. Many are given as a span, since their ends say more than the first few.
std::string VersionsText(std::span<const Release> releases, std::string_view package,
                         std::string_view conjunction) {
  std::vector<std::pair<std::optional<version::Version>, std::string_view>> sorted;
  for (const Release& release : releases) {
    if (release.package != package) continue;
    const auto parsed = version::Parse(release.version);
    sorted.emplace_back(parsed.ok() ? std::optional(*parsed) : std::nullopt, release.version);
  }
  std::ranges::sort(sorted, std::greater());
  sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  std::vector<std::string> texts;
  texts.reserve(sorted.size());
  for (const auto& entry : sorted) texts.push_back(Escaped(entry.second));
  if (texts.size() <= kMaxListed) return ListText(texts, conjunction);
  return fmt::format("{} to {} ({} versions)", texts.back(), texts.front(), texts.size());
}

std::string LackText(const Cause& need) {
  switch (need.lack) {
    case Lack::kNone:
      return "met by " + ReleasesText(need.offers, "or");
    case Lack::kNoProvider:
      return "which no catalog offers";
    case Lack::kOtherVersions:
      return "but the catalogs have only " + ReleasesText(need.offers);
    case Lack::kWithheld:
      return fmt::format("met only by {}, which the catalog skips, deprecates or leaves out of its channels",
                         ReleasesText(need.offers, "or"));
    case Lack::kSplit:
      return "which one bundle would have to meet alone, and none does";
    case Lack::kOnlyNegative:
      return "which no requested or installed bundle meets";
  }
  return {};
}

std::string CauseText(const Cause& cause) {
  const std::string owner = Escaped(cause.owner);
  const bool is_one = cause.bundles.size() == 1;
  const std::string bundles = ReleasesText(cause.bundles);
  const std::string says =
      cause.message.empty() ? "" : "; its authors say " + Quote(Shortened(cause.message));
  switch (cause.kind) {
    case CauseKind::kRequested:
      return fmt::format("{} {}", owner.empty() ? "the request admits" : owner + " admits",
                         ReleasesText(cause.bundles, "or"));
    case CauseKind::kInstalled:
      return owner.empty() ? bundles + " is installed" : fmt::format("{} has {}", owner, bundles);
    case CauseKind::kLeaving:
      return fmt::format("{} has {}, and is being removed", owner, bundles);
    case CauseKind::kReserved:
      if (cause.bundles.empty())
        return fmt::format("{} asks for package {}, but finds no bundle", owner, Escaped(cause.subject));
      return fmt::format("{} admits only {}", owner, ReleasesText(cause.bundles, "or"));
    case CauseKind::kNeeds:
      return fmt::format("{} {} {}, {}{}", bundles, is_one ? "needs" : "need", Shortened(cause.subject),
                         LackText(cause), says);
    case CauseKind::kUnusable:
      return fmt::format("{} {} {}{}", bundles, is_one ? "has" : "have", Shortened(cause.subject), says);
    case CauseKind::kOnePerPackage:
      return fmt::format("only one version of {} can be installed{}", Escaped(cause.subject),
                         cause.bundles.empty() ? "" : "; the catalogs have " + bundles);
    case CauseKind::kOneProvider:
      return fmt::format("only one of {} can be installed, since each provides {}",
                         Escaped(ListText(PackagesOf(cause.bundles))), cause.subject);
  }
  return {};
}

bool IsDeadEnd(const Cause& cause) { return cause.kind == CauseKind::kUnusable || cause.lack != Lack::kNone; }

// What the first sentence blames: a clash if there is one, or else the first need that nothing meets.
const Cause& MainCause(const Conflict& conflict) {
  for (const CauseKind kind : {CauseKind::kOnePerPackage, CauseKind::kOneProvider, CauseKind::kReserved}) {
    const auto found = std::ranges::find(conflict.causes, kind, &Cause::kind);
    if (found != conflict.causes.end()) return *found;
  }
  const auto dead_end = std::ranges::find_if(conflict.causes, IsDeadEnd);
  return dead_end == conflict.causes.end() ? conflict.causes.back() : *dead_end;
}

std::vector<std::string> Subjects(const Conflict& conflict, CauseKind kind) {
  std::vector<std::string> subjects;
  for (const Cause& cause : conflict.causes) {
    if (cause.kind == kind) AddOnce(subjects, Escaped(cause.subject));
  }
  return subjects;
}

std::string Headline(const Conflict& conflict, const Cause& main) {
  const std::vector<std::string> requested = Subjects(conflict, CauseKind::kRequested);
  const std::vector<std::string> installed = Subjects(conflict, CauseKind::kInstalled);
  std::string text =
      requested.empty() ? "Cannot keep " + ListText(installed) : "Cannot install " + ListText(requested);
  if (!requested.empty() && !installed.empty()) {
    text += " beside the installed " + ListText(installed);
  } else if (requested.size() + installed.size() > 1) {
    text += " together";
  }
  if (main.kind == CauseKind::kOnePerPackage) {
    return fmt::format("{}: that would take two versions of {} at once.", text, Escaped(main.subject));
  }
  if (main.kind != CauseKind::kOneProvider) return fmt::format("{}: {}.", text, CauseText(main));
  if (installed.size() + requested.size() == 2 && PackagesOf(main.bundles).size() == 2 &&
      conflict.causes.size() == 3)
    return fmt::format("{}: both provide {}.", text, main.subject);
  return fmt::format("{}: that would take two providers of {}.", text, main.subject);
}

std::string Remedy(const Conflict& conflict, const Cause& main) {
  const auto has = [&](CauseKind kind) { return !Subjects(conflict, kind).empty(); };
  if (has(CauseKind::kLeaving)) return "Wait until the removal has finished.";
  if (!conflict.unreadable.empty() && std::ranges::any_of(conflict.causes, IsDeadEnd)) {
    return fmt::format("What is lacking may be in {}, which has no content yet; wait for it or repair it.",
                       "catalog " + Escaped(ListText(conflict.unreadable, "or")));
  }
  switch (main.kind) {
    case CauseKind::kOneProvider:
      return "Do without one of these packages, or choose versions that do not share the API.";
    case CauseKind::kOnePerPackage:
      return fmt::format("Choose versions or channels that agree on {}, or {}.", Escaped(main.subject),
                         has(CauseKind::kInstalled) ? "first change or remove what is installed"
                                                    : "drop one of the requests");
    case CauseKind::kReserved:
      return fmt::format("Change the version or channel that {} asks for.", Escaped(main.owner));
    default:
      break;
  }
  if (main.lack == Lack::kWithheld)
    return "Request that version yourself, or ask the authors for a newer release.";
  if (main.lack == Lack::kNoProvider || main.lack == Lack::kOtherVersions)
    return "Add or select a catalog that offers what is needed.";
  return "Choose a version without this requirement, or ask the authors to change it.";
}

// The tree's lines, with at most `max_needs` needs directly below any cause.
std::vector<std::string> TreeLines(const Conflict& conflict, size_t max_needs) {
  std::vector<std::string> lines;
  std::vector<size_t> seen;  // For each depth, the causes so far under the present parent.
  size_t hidden = 0;
  for (const Cause& cause : conflict.causes) {
    seen.resize(cause.depth + 1);
    ++seen.back();
    if (std::any_of(seen.begin() + 1, seen.end(), [&](size_t count) { return count > max_needs; })) {
      ++hidden;
    } else {
      lines.push_back(fmt::format("{:{}}- {}", "", 2 * std::min(cause.depth, kMaxIndent), CauseText(cause)));
    }
  }
  if (hidden > 0)
    lines.push_back(fmt::format("- other versions fail too, over {} more requirements", hidden));
  return lines;
}

}  // namespace

std::string ListText(std::span<const std::string> items, std::string_view conjunction) {
  if (items.size() <= 1) return items.empty() ? "nothing" : items.front();
  if (items.size() > kMaxListed) {
    return fmt::format("{} {} {} more", fmt::join(items.first(kMaxListed - 1), ", "), conjunction,
                       items.size() - kMaxListed + 1);
  }
  return fmt::format("{} {} {}", fmt::join(items.first(items.size() - 1), ", "), conjunction, items.back());
}

std::string ReleasesText(std::span<const Release> releases, std::string_view conjunction) {
  std::vector<std::string> texts = PackagesOf(releases);
  for (size_t i = 0; i < std::min(texts.size(), kMaxListed); ++i)
    texts[i] = fmt::format("{} {}", Escaped(texts[i]), VersionsText(releases, texts[i], conjunction));
  // A comma keeps the packages apart from the versions, which have the same conjunction.
  if (texts.size() == 2 && releases.size() > 2) texts.front() += ',';
  return ListText(texts, conjunction);
}

std::string ReleaseText(const catalog::Bundle& bundle) {
  const Release release(bundle);
  return Escaped(release.package + " " + release.version);
}

std::string Explain(const Conflict& conflict) {
  constexpr size_t kRoom = kMaxConflictLines - 2;
  const Cause& main = MainCause(conflict);
  std::vector<std::string> lines;
  for (size_t max_needs = kRoom; max_needs > 0; --max_needs) {
    lines = TreeLines(conflict, max_needs);
    if (lines.size() <= kRoom) break;
  }
  if (lines.size() > kRoom) {
    constexpr ptrdiff_t kHead = kRoom / 2;
    const size_t cut = lines.size() - kRoom + 1;
    lines.erase(lines.begin() + kHead + 1, lines.begin() + kHead + static_cast<ptrdiff_t>(cut));
    lines[kHead] = fmt::format("  ... {} more lines ...", cut);
  }
  // A lone need is in the first sentence already.
  if (conflict.causes.size() == 2 && IsDeadEnd(main)) lines.clear();
  lines.insert(lines.begin(), Headline(conflict, main));
  lines.push_back(Remedy(conflict, main));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace chandler::solve
