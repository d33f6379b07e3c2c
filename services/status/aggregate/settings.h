#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "libs/common/base/status.h"
#include "services/status/aggregate/stored.h"

namespace chandler::aggregate {

inline constexpr std::string_view kDefaultClusterOperator = "chandler";

// How long each kind of trouble may last before the ClusterOperator is Degraded. Any may be infinite.
struct Patience {
  absl::Duration error = absl::Minutes(2);
  absl::Duration progressing = absl::Minutes(20);
  absl::Duration silence = absl::Minutes(5);  // Infinite for one that writes its conditions itself.
};

struct ReporterSettings {
  std::string name;
  Patience patience;
};

// One ClusterOperator.
struct Settings {
  std::string name;
  std::vector<ReporterSettings> reporters;  // In the order of their messages. Nobody else counts.
  std::string version;                      // The release that should be running; empty publishes none.
  std::string available_message;
  bool unsupported_platform = false;  // There is nothing to run here, so all is well whatever is reported.
  std::string unsupported_message;
  std::vector<std::string> retired_conditions;  // Types that no longer count, though their reporter does.
  std::vector<RelatedObject> related_objects;   // Listed before those that reporters name.
};

// Chandler's own ClusterOperator, fed by the watcher and the resolver.
Settings DefaultSettings();

// The defaults for a ClusterOperator that is not in a cluster, so without a version. Checks the names.
absl::StatusOr<Settings> AdHocSettings(std::string_view name, const std::vector<std::string>& reporters);

// Reads a settings file (docs/status.md). An entry named "chandler" replaces the default one, which is
// otherwise added. Errors name the field.
absl::StatusOr<std::vector<Settings>> ParseSettings(std::string_view bytes);

// Whether `text` can be a reporter's name or a reason: up to 100 letters and digits, a capital first.
bool IsCamelCaseWord(std::string_view text);

}  // namespace chandler::aggregate
