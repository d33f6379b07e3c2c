#include <algorithm>

#include <absl/container/flat_hash_set.h>

#include "services/resolver/solve/members.h"

// What other members' bundles and requests rule out for one member. No solver is needed for it.
namespace chandler::solve {
namespace {

class Vetting {
 public:
  Vetting(const Member& self, Members others, const select::Decision& decision)
      : self_(self), others_(others) {
    for (const catalog::Bundle* bundle : decision.candidates) {
      if (!bundle->version) continue;
      candidates_.push_back({bundle});
      for (const catalog::Api* api : bundle->provides) {
        if (!seen_apis_.insert(api).second || SelfProvides(api->gvk)) continue;
        new_apis_.push_back(api->gvk);
        new_api_hashes_.insert(absl::Hash<catalog::Gvk>()(api->gvk));
      }
    }
  }

  // Only what self does not have yet can start a clash.
  void RefuseClashes(const select::CatalogList& catalogs) {
    const absl::flat_hash_set<std::string_view> rivals = PackagesWithNewApis(catalogs);
    std::vector<const Member*> involved;
    for (const Member* other : others_) {
      if (MayClash(*other, rivals)) involved.push_back(other);
    }
    std::ranges::sort(involved, [](const Member* a, const Member* b) { return IsOlder(*a, *b); });
    for (const Member* other : involved) {
      for (const Held* held : HeldBy(*other)) RefuseClash(*other, held->bundle(), "has");
    }
    for (const Member* other : involved) {
      if (!HeldBy(*other).empty()) continue;
      const catalog::Bundle* wanted = select::Resolve(other->request, catalogs).winner();
      if (wanted != nullptr) RefuseClash(*other, *wanted, "is older and asks for");
    }
  }

  void KeepDependents() {
    struct Claim {
      const Member* member;
      const Held* held;
      const Requirement* requirement;
      size_t number;
    };
    std::vector<Claim> claims;
    for (const Member* other : others_) {
      for (const Held* held : HeldBy(*other)) {
        for (const Requirement& requirement : held->requirements()) {
          if (IsClaimed(requirement) && !IsFirmlyMet(requirement, others_))
            claims.push_back({other, held, &requirement, claims.size()});
        }
      }
    }
    std::ranges::sort(claims, [](const Claim& a, const Claim& b) {
      return a.member != b.member ? IsOlder(*a.member, *b.member) : a.number < b.number;
    });
    for (const Claim& claim : claims) {
      if (!IsClaimed(*claim.requirement)) continue;  // An older claim took the last candidate that met it.
      Refuse([&](const catalog::Bundle& bundle) {
        if (claim.requirement->PassedBy(bundle)) return std::string();
        return fmt::format("it would break {}, whose {} needs {}.\nUpgrade or remove {} first.",
                           Escaped(claim.member->key), ReleaseText(claim.held->bundle()),
                           claim.requirement->ToText(), Escaped(claim.member->key));
      });
    }
  }

  std::vector<Candidate> Take() { return std::move(candidates_); }

 private:
  bool SelfProvides(const catalog::Gvk& gvk) const {
    return std::ranges::any_of(HeldBy(self_),
                               [&](const Held* held) { return Provides(held->bundle(), gvk); });
  }

  bool IsNewPackage(std::string_view package) const {
    return package == self_.request.package && std::ranges::none_of(HeldBy(self_), [&](const Held* held) {
             return held->bundle().package == package;
           });
  }

  absl::flat_hash_set<std::string_view> PackagesWithNewApis(const select::CatalogList& catalogs) const {
    absl::flat_hash_set<std::string_view> packages;
    for (const select::Catalog& from : catalogs.catalogs()) {
      if (from.snapshot == nullptr) continue;
      for (const catalog::Gvk& gvk : new_apis_) {
        const std::span<const catalog::Bundle* const> providers = from.snapshot->Providers(gvk);
        for (auto at = providers.begin(); at != providers.end();
             at = std::ranges::upper_bound(at, providers.end(), (*at)->package, {},
                                           &catalog::Bundle::package)) {
          packages.insert((*at)->package);
        }
      }
    }
    return packages;
  }

  bool MayClash(const Member& other, const absl::flat_hash_set<std::string_view>& rivals) const {
    const auto held = HeldBy(other);
    if (held.empty()) {
      const std::string_view package = other.request.package;
      return !other.leaving && (IsNewPackage(package) || rivals.contains(package)) && IsOlder(other, self_);
    }
    return std::ranges::any_of(held, [&](const Held* one) {
      return IsNewPackage(one->bundle().package) || std::ranges::any_of(one->api_hashes(), [&](size_t hash) {
               return new_api_hashes_.contains(hash);
             });
    });
  }

  void RefuseClash(const Member& other, const catalog::Bundle& theirs, std::string_view verb) {
    const std::string key = Escaped(other.key);
    const std::string remedy = other.leaving
                                   ? "Wait until its removal has finished."
                                   : fmt::format("Remove either {} or {}.", Escaped(self_.key), key);
    Refuse([&](const catalog::Bundle& bundle) {
      if (IsNewPackage(theirs.package)) {
        return fmt::format("{} {} {}, and a package can be installed only once.\n{}", key, verb,
                           ReleaseText(theirs), remedy);
      }
      if (theirs.package == bundle.package) return std::string();
      for (const catalog::Api* api : bundle.provides) {
        if (!Provides(theirs, api->gvk) || SelfProvides(api->gvk)) continue;
        return fmt::format("{} {} {}, which also provides {}, and an API can have only one provider.\n{}",
                           key, verb, ReleaseText(theirs), ApiText(api->gvk), remedy);
      }
      return std::string();
    });
  }

  // Whether self meets it, or could with its first bundle.
  bool IsClaimed(const Requirement& requirement) const {
    const auto held = HeldBy(self_);
    if (!held.empty())
      return std::ranges::any_of(held, [&](const Held* one) { return requirement.PassedBy(one->bundle()); });
    return std::ranges::any_of(candidates_, [&](const Candidate& one) {
      return one.veto.empty() && requirement.PassedBy(*one.bundle);
    });
  }

  // `reason` gives "" for a bundle that it lets pass.
  template <typename Reason>
  void Refuse(Reason reason) {
    for (Candidate& candidate : candidates_) {
      if (!candidate.veto.empty() || Holds(self_, *candidate.bundle)) continue;
      if (const std::string text = reason(*candidate.bundle); !text.empty())
        candidate.veto = fmt::format("Cannot install {}: {}", ReleaseText(*candidate.bundle), text);
    }
  }

  const Member& self_;
  const Members others_;
  std::vector<Candidate> candidates_;
  absl::flat_hash_set<const catalog::Api*> seen_apis_;
  std::vector<catalog::Gvk> new_apis_;  // Those of the candidates that self's bundles lack.
  absl::flat_hash_set<size_t> new_api_hashes_;
};

}  // namespace

std::vector<Candidate> Vet(const Member& self, Members others, const select::Decision& decision,
                           const select::CatalogList& catalogs) {
  Vetting vetting(self, others, decision);
  vetting.RefuseClashes(catalogs);
  vetting.KeepDependents();
  return vetting.Take();
}

}  // namespace chandler::solve
