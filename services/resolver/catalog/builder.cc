#include "services/resolver/catalog/builder.h"

#include <algorithm>

namespace chandler::catalog {
namespace {

// Of the items with one name, the last. They are given latest first.
template <typename Item>
std::vector<Item*> LastOfEachName(std::vector<Item>& items) {
  absl::flat_hash_set<std::string_view> seen(items.size());
  std::vector<Item*> kept;
  kept.reserve(items.size());
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    if (seen.insert(item->name).second) kept.push_back(&*item);
  }
  return kept;
}

}  // namespace

std::string_view Builder::Intern(std::string_view text) {
  if (text.empty()) return {};
  return *interned_.lazy_emplace(text, [&](const auto& construct) { construct(CopyText(text)); });
}

void Builder::Add(const Blob& blob, std::string_view stored) {
  const std::string_view schema = blob.key.schema;
  if (blob.Owner().empty() || (!blob.HasKnownSchema() && !schema.empty())) return;

  const std::string_view package_name = Intern(blob.Owner());
  Draft& draft = drafts_[package_name];
  draft.package.name = package_name;
  if (!stored.empty()) (draft.hasher ? *draft.hasher : draft.hasher.emplace()).Add(stored);

  std::string_view name = blob.key.name;
  std::string problem;
  if (schema == "olm.bundle") {
    problem = ReadBundle(blob, draft);
  } else if (schema == "olm.channel") {
    problem = ReadChannel(blob, draft.package);
  } else if (schema == "olm.package") {
    problem = ReadPackage(blob, draft.package);
  } else if (schema == "olm.deprecations") {
    problem = ReadDeprecations(blob, draft.package);
    name = {};
  } else {
    problem = fmt::format("object '{}' is missing root schema field", Escaped(name));
  }
  if (problem.empty()) {
    draft.faults.erase({schema, name});
  } else {
    draft.faults[{Intern(schema), Intern(name)}] = {std::string(blob.location.file), blob.location.line,
                                                    problem};
  }
}

void Builder::LinkChannels(Package& package) {
  std::vector<Channel*> kept = LastOfEachName(package.channels);
  std::ranges::sort(kept, {}, &Channel::name);
  std::vector<Channel> channels;
  channels.reserve(kept.size());
  for (Channel* channel : kept) channels.push_back(std::move(*channel));
  package.channels = std::move(channels);

  // Names are interned, so their addresses tell them apart.
  absl::flat_hash_map<const void*, const Bundle*> bundles(package.bundles.size());
  for (const Bundle& bundle : package.bundles) bundles.emplace(bundle.name.data(), &bundle);
  for (Channel& channel : package.channels) {
    for (Entry& entry : channel.entries) {
      if (const auto found = bundles.find(entry.name.data()); found != bundles.end())
        entry.bundle = found->second;
      if (entry.skip_range_text.empty()) continue;
      if (auto range = version::CatalogRange::Parse(entry.skip_range_text); range.ok()) {
        entry.skip_range = *std::move(range);
      } else {
        snapshot_.warnings_.push_back(
            {std::string(channel.location.file), channel.location.line,
             fmt::format("the skipRange {} of {} in channel {} gives no upgrade: {}",
                         Quote(entry.skip_range_text), Quote(entry.name), Quote(channel.name),
                         range.status())});
      }
    }
  }
}

void Builder::FinishPackage(Draft& draft) {
  Package& package = draft.package;
  if (!draft.faults.empty()) package = {.name = package.name, .error = draft.faults.begin()->second};
  if (draft.hasher) package.digest = draft.hasher->FinishHex();
  if (package.error) return;

  absl::flat_hash_set<std::string_view> deprecated;
  for (const Deprecation& deprecation : package.deprecations) {
    if (deprecation.scope == Deprecation::Scope::kBundle) deprecated.insert(deprecation.name);
  }
  std::vector<BundleDraft*> kept = LastOfEachName(draft.bundles);
  for (BundleDraft* bundle : kept) bundle->deprecated = deprecated.contains(bundle->name);
  std::ranges::sort(kept, [](const Bundle* a, const Bundle* b) {
    const std::weak_ordering order = ComparePreference(*a, *b);
    return std::is_eq(order) ? a->name > b->name : std::is_lt(order);
  });
  if (!kept.empty()) {
    package.display_name = kept.front()->display_name;
    package.keywords = kept.front()->keywords;
  }
  package.bundles.reserve(kept.size());
  for (const Bundle* draft_bundle : kept) {
    const Bundle& bundle = package.bundles.emplace_back(*draft_bundle);
    for (const Api* api : bundle.provides) {
      // The snapshot owns its Apis, and is not shared yet.
      std::vector<const Bundle*>& providers = const_cast<Api*>(api)->providers;
      if (providers.empty() || providers.back() != &bundle) providers.push_back(&bundle);
    }
  }
  LinkChannels(package);
}

void Builder::Finish() {
  interned_ = {};
  snapshot_.packages_.reserve(drafts_.size());
  snapshot_.by_name_.reserve(drafts_.size());
  for (auto next = drafts_.begin(); next != drafts_.end(); next = drafts_.erase(next)) {
    FinishPackage(next->second);
    snapshot_.by_name_[next->first] = &snapshot_.packages_.emplace_back(std::move(next->second.package));
  }
  for (auto& [gvk, api] : snapshot_.apis_) api.providers.shrink_to_fit();
}

}  // namespace chandler::catalog
