#pragma once

#include <string>
#include <vector>

#include "services/resolver/select/request.h"

namespace chandler::select {

// One thing that stands in the way. Each kind says what `subject` and `options` hold.
struct Cause {
  enum class Kind {
    kNoCatalogs,         // There are none at all.
    kNoCatalogSelected,  // Options: the catalogs that exist.
    kCatalogNotLoaded,   // Subject: why the failure's catalog has no content.
    kPackageBroken,      // Subject: the package's fault in the failure's catalog, with file and line.
    kPackageElsewhere,   // Options: catalogs that have the package, but that the selector leaves out.
    kUnknownPackage,     // Options: near names, nearest first.
    kNoBundles,          // The package has none.
    kUnknownChannel,     // Subject: the requested channel. Options: the package's channels.
    kEmptyChannels,      // The requested channels hold no bundle. Options: the channels that do.
    kPrereleaseLeftOut,  // Subject: its version. Options: one range that admits it.
    kOtherChannels,      // Options: the channels that have a version in the range.
    kNoVersionInRange,   // Options: the versions in the requested channels, highest first.
    kNoUpgradeEdge,      // Subject: the best match. Options: versions one edge away, whatever the range.
    kTiedCatalogs,       // Options: their names.
  };

  Kind kind = Kind::kNoCatalogs;
  std::string subject;
  std::vector<std::string> options;
};

struct Failure {
  enum class Reason {
    kInvalidSelector,
    kInvalidRange,
    kInvalidInstalledVersion,
    kCatalogUnreadable,  // Subject: a catalog that could change the answer.
    kNoMatch,
    kAmbiguous,
    kInvalidBundleVersion,  // Subject: the bundle that would have won.
  };

  Reason reason = Reason::kNoMatch;
  std::string subject;
  std::string detail;  // For the kInvalid reasons, the parser's message.
  std::vector<Cause> causes;

  // No catalog is selected and the installed version will do: keep it, and report no error.
  bool falls_back = false;
};

// Words a failure of `request` for conditions, RPCs and the terminal: OLM v1's sentence, then each cause
// with its remedy.
std::string Explain(const Request& request, const Failure& failure);

}  // namespace chandler::select
