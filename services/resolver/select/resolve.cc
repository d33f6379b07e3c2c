#include "services/resolver/select/resolve.h"

#include <algorithm>

#include "services/resolver/select/diagnose.h"
#include "services/resolver/select/filter.h"

namespace chandler::select {
namespace {

using Reason = Failure::Reason;

// Between catalogs, the greater wins. Versions are never compared.
std::pair<bool, int32_t> Rank(const Catalog& from, const catalog::Bundle& bundle) {
  return {!bundle.deprecated, from.priority};
}

std::pair<bool, int32_t> Rank(const Source& source) {
  return Rank(*source.catalog, *source.survivors.front());
}

Failure Invalid(Reason reason, const absl::Status& status) {
  return {.reason = reason, .detail = std::string(Message(status))};
}

Failure Unreadable(const Source& source) {
  const Cause cause = source.package == nullptr
                          ? Cause{Cause::Kind::kCatalogNotLoaded, source.catalog->problem}
                          : Cause{Cause::Kind::kPackageBroken, source.package->error->ToText()};
  return {.reason = Reason::kCatalogUnreadable, .subject = source.catalog->name, .causes = {cause}};
}

// The work on one request.
class Search {
 public:
  Search(const Request& request, const CatalogList& catalogs) : request_(request), catalogs_(catalogs) {
    if (!request.range.empty()) range_ = version::Range::Parse(request.range);
    if (request.installed) {
      installed_ = version::ParseWithRelease(request.installed->version, request.installed->release);
    }
    if (request.selector.ok()) FindSources();
  }

  Decision Decide() {
    Decision decision;
    Source* source = nullptr;
    decision.failure = ApplyFilter();
    if (!decision.failure) decision.failure = Choose(source);
    if (decision.failure) {
      decision.failure->falls_back = FallsBack();
      if (source == nullptr && decision.failure->reason != Reason::kAmbiguous) source = LeadingSource();
    } else {
      decision.candidates = std::move(source->survivors);
    }
    if (source != nullptr) {
      decision.catalog = source->catalog;
      decision.package = source->package;
    }
    return decision;
  }

  Offers List() {
    Offers result{.failure = ApplyFilter()};
    for (const Source& source : unreadable_) result.unreadable.push_back(source.catalog);
    for (const Source& source : sources_) {
      for (const catalog::Bundle* bundle : source.survivors) {
        result.offers.push_back({source.catalog, source.package, bundle});
      }
    }
    std::ranges::sort(result.offers, [](const Offer& a, const Offer& b) {
      return std::forward_as_tuple(Rank(*a.catalog, *a.bundle), a.bundle->version, b.catalog->name,
                                   a.bundle->name) > std::forward_as_tuple(Rank(*b.catalog, *b.bundle),
                                                                           b.bundle->version, a.catalog->name,
                                                                           b.bundle->name);
    });
    return result;
  }

 private:
  void FindSources() {
    for (const Catalog& one : catalogs_.catalogs()) {
      if (!request_.selector->Matches(one.labels)) continue;
      any_selected_ = true;
      const catalog::Package* package =
          one.snapshot == nullptr ? nullptr : one.snapshot->Find(request_.package);
      if (one.snapshot == nullptr || (package != nullptr && package->error)) {
        unreadable_.push_back({&one, package});
      } else if (package != nullptr) {
        sources_.push_back({&one, package});
      }
    }
  }

  const version::Version* InstalledVersion() const {
    return installed_ && installed_->ok() ? &**installed_ : nullptr;
  }

  // Fills in the survivors. Fails unless there is one.
  std::optional<Failure> ApplyFilter() {
    if (!request_.selector.ok()) return Invalid(Reason::kInvalidSelector, request_.selector.status());
    if (range_ && !range_->ok()) return Invalid(Reason::kInvalidRange, range_->status());
    Filter filter{.channels = request_.channels, .range = range_ ? &**range_ : nullptr};
    if (installed_ && request_.policy == Policy::kCatalogProvided && !sources_.empty()) {
      if (!installed_->ok()) return Invalid(Reason::kInvalidInstalledVersion, installed_->status());
      filter.installed_version = InstalledVersion();
      filter.installed_name = request_.installed->name;
    }
    for (Source& source : sources_) source.survivors = filter.Apply(*source.package);
    if (std::ranges::any_of(sources_, [](const Source& source) { return !source.survivors.empty(); })) {
      return std::nullopt;
    }
    if (!unreadable_.empty()) return Unreadable(unreadable_.front());
    return Failure{.reason = Reason::kNoMatch, .causes = Diagnose(request_, catalogs_, sources_, filter)};
  }

  // Without edges to follow, deprecating the installed bundle would otherwise bring back an older one.
  bool IsUnaskedDowngrade(const catalog::Bundle* bundle) const {
    return request_.policy == Policy::kSelfCertified && InstalledVersion() != nullptr &&
           bundle->version < *InstalledVersion();
  }

  void DropUnaskedDowngrades() {
    if (request_.policy != Policy::kSelfCertified || InstalledVersion() == nullptr) return;
    const auto can_stay = [&](const Source& source) {
      return std::ranges::any_of(source.survivors, [&](const catalog::Bundle* bundle) {
        return bundle->version == *InstalledVersion();
      });
    };
    if (std::ranges::none_of(sources_, can_stay)) return;
    for (Source& source : sources_) {
      std::erase_if(source.survivors,
                    [&](const catalog::Bundle* bundle) { return IsUnaskedDowngrade(bundle); });
    }
  }

  // Moves the installed bundle ahead of those that are only as good.
  void PreferInstalled(std::vector<const catalog::Bundle*>& bundles) const {
    if (!request_.installed) return;
    const auto installed = std::ranges::find(bundles, request_.installed->name, &catalog::Bundle::name);
    if (installed == bundles.end()) return;
    const auto first_equal = std::ranges::find_if(bundles, [&](const catalog::Bundle* bundle) {
      return std::is_eq(ComparePreference(*bundle, **installed));
    });
    std::rotate(first_equal, installed, installed + 1);
  }

  // An unreadable catalog may hold anything: a candidate that outranks or ties with `leader`'s, or the
  // installed version, which would rule out a downgrade.
  bool CouldUpset(const Source& unreadable, const Source& leader) const {
    return std::pair(true, unreadable.catalog->priority) >= Rank(leader) ||
           IsUnaskedDowngrade(leader.survivors.front());
  }

  // Some source has survivors. Sets `winner` if one catalog prevails, even if its bundle is of no use.
  std::optional<Failure> Choose(Source*& winner) {
    DropUnaskedDowngrades();
    std::vector<Source*> leaders;
    for (Source& source : sources_) {
      if (source.survivors.empty()) continue;
      if (!leaders.empty() && Rank(source) > Rank(*leaders.front())) leaders.clear();
      if (leaders.empty() || Rank(source) == Rank(*leaders.front())) leaders.push_back(&source);
    }
    for (const Source& unreadable : unreadable_) {
      for (const Source* leader : leaders) {
        if (CouldUpset(unreadable, *leader)) return Unreadable(unreadable);
      }
    }
    if (leaders.size() > 1) {
      Cause tie{Cause::Kind::kTiedCatalogs};
      for (const Source* leader : leaders) tie.options.push_back(leader->catalog->name);
      return Failure{.reason = Reason::kAmbiguous, .causes = {tie}};
    }
    winner = leaders.front();
    PreferInstalled(winner->survivors);
    const catalog::Bundle& best = *winner->survivors.front();
    if (best.version) return std::nullopt;
    return Failure{Reason::kInvalidBundleVersion, std::string(best.name), std::string(best.version_error)};
  }

  // The source whose priority is above that of every other, readable or not; else null.
  Source* LeadingSource() {
    const auto leading =
        std::ranges::max_element(sources_, {}, [](const Source& s) { return s.catalog->priority; });
    if (leading == sources_.end()) return nullptr;
    const auto rivals = [&](const Source& other) {
      return &other != &*leading && other.catalog->priority >= leading->catalog->priority;
    };
    return std::ranges::any_of(sources_, rivals) || std::ranges::any_of(unreadable_, rivals) ? nullptr
                                                                                             : &*leading;
  }

  bool FallsBack() const {
    if (!request_.installed || !request_.selector.ok() || any_selected_) return false;
    return !range_ ||
           (range_->ok() && InstalledVersion() != nullptr && (*range_)->Contains(*InstalledVersion()));
  }

  const Request& request_;
  const CatalogList& catalogs_;
  std::optional<absl::StatusOr<version::Range>> range_;
  std::optional<absl::StatusOr<version::Version>> installed_;
  bool any_selected_ = false;
  std::vector<Source> sources_;  // By catalog name, like `unreadable_`.
  std::vector<Source> unreadable_;
};

}  // namespace

Decision Resolve(const Request& request, const CatalogList& catalogs) {
  return Search(request, catalogs).Decide();
}

Offers ListOffers(const Request& request, const CatalogList& catalogs) {
  return Search(request, catalogs).List();
}

}  // namespace chandler::select
