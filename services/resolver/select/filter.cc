#include "services/resolver/select/filter.h"

#include <algorithm>

namespace chandler::select {

std::vector<const catalog::Bundle*> Filter::Apply(const catalog::Package& package) const {
  struct Marks {
    bool listed = false;
    bool successor = false;
  };
  std::vector<Marks> marks(package.bundles.size());
  if (!channels.empty() || installed_version != nullptr) {
    for (const catalog::Channel& channel : package.channels) {
      if (!channels.empty() && std::ranges::find(channels, channel.name) == channels.end()) continue;
      for (const catalog::Entry& entry : channel.entries) {
        if (entry.bundle == nullptr) continue;
        Marks& mark = marks[entry.bundle - package.bundles.data()];
        mark.listed = true;
        if (installed_version != nullptr && !mark.successor) {
          mark.successor = entry.UpgradesFrom(installed_name, *installed_version);
        }
      }
    }
  }

  std::vector<const catalog::Bundle*> survivors;
  survivors.reserve(marks.size());
  for (size_t i = 0; i < marks.size(); ++i) {
    const catalog::Bundle& bundle = package.bundles[i];
    if (!channels.empty() && !marks[i].listed) continue;
    if (installed_version != nullptr && !marks[i].successor && bundle.version != *installed_version) continue;
    if (range != nullptr && !(bundle.version && range->Contains(*bundle.version))) continue;
    survivors.push_back(&bundle);
  }
  return survivors;
}

}  // namespace chandler::select
