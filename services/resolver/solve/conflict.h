#pragma once

#include <span>
#include <string>
#include <vector>

#include "services/resolver/catalog/package.h"

namespace chandler::solve {

// A bundle as messages name it.
struct Release {
  explicit Release(const catalog::Bundle& bundle)
      : package(bundle.package), version(bundle.version ? bundle.version->text : bundle.name) {}

  std::string package;
  std::string version;
};

// One fact of a conflict. Each kind says what `subject` and `bundles` hold.
struct Cause {
  enum class Kind {
    kRequested,      // Subject: the package. Bundles: its candidates.
    kInstalled,      // Subject: the package. Bundles: the one that has to stay.
    kLeaving,        // The same, for one that is being removed.
    kReserved,       // Subject: a package that somebody else asks for. Bundles: all that they admit.
    kNeeds,          // Subject: the requirement, worded. Bundles: those that have it.
    kUnusable,       // Subject: the property that rules them out, worded. Bundles: those that have it.
    kOnePerPackage,  // Subject: the package. Bundles: those on offer.
    kOneProvider,    // Subject: the API, worded. Bundles: its providers within the conflict.
  };

  // Why nothing meets a need, and what `offers` then holds.
  enum class Lack {
    kNone,           // Something does. Offers: what.
    kNoProvider,     // No catalog has anything like it.
    kOtherVersions,  // Offers: the package's bundles, all outside the range.
    kWithheld,       // Offers: bundles that pass, but are deprecated or on no channel's line of replacements.
    kSplit,          // Each part of an `all` is on offer, but not in one bundle.
    kOnlyNegative,   // It only rules bundles out, and so is no reason to add one.
  };

  Kind kind = Kind::kRequested;
  size_t depth = 0;  // A cause belongs to the nearest one before it that is less deep.
  std::string subject;
  std::string owner;  // Who asks for the package or holds it, or "".
  std::vector<Release> bundles;
  std::vector<Release> offers;
  Lack lack = Lack::kNone;
  std::string message;  // The authors' own words about a need.
};

// Facts that cannot all hold, although they could without any one of them. Requests that play no part are
// absent.
struct Conflict {
  std::vector<Cause> causes;            // A tree in reading order: each request with its needs, then clashes.
  std::vector<std::string> unreadable;  // Catalogs without content, which might have what is lacking.
};

inline constexpr size_t kMaxConflictLines = 10;

// Words a conflict for conditions, RPCs and the terminal: the cause in a sentence, the tree, and a remedy.
std::string Explain(const Conflict& conflict);

// Such as "db 2.0.0, 1.5.0 or db-fork 1.0.0", shortened if there are many; safe to print.
std::string ReleasesText(std::span<const Release> releases, std::string_view conjunction = "and");
std::string ReleaseText(const catalog::Bundle& bundle);

// "a, b and c", shortened if there are many.
std::string ListText(std::span<const std::string> items, std::string_view conjunction = "and");

}  // namespace chandler::solve
