#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/faults/dice.h"
#include "tests/support/cluster/objects.h"
#include "tests/support/cluster/samples.h"

namespace chandler::test {

// Extensions that their users keep changing, and a model of where each must end up. Each has a package of
// its own, whose release N is the version 1.N.0. One thread at a time may use it.
class Fleet {
 public:
  // Publishes a catalog of that name and requests the extensions, PREFIX-0 and so on, in a namespace of that
  // name.
  Fleet(std::string prefix, size_t size);

  // Makes one change that suits the state of a random extension. The API server and the registry may be away.
  void Change(Dice& dice);
  const Tally& changes() const { return changes_; }
  static constexpr size_t kKindsOfChange = 8;

  // Whether the cluster is as the model says. The API server and the registry must be up.
  testing::AssertionResult IsConverged();
  // The custom resources that are gone, going or not what they were.
  std::vector<std::string> LostData() const;

 private:
  struct Member {
    std::string name;
    bool manual = false;
    bool has_data = false;
    std::vector<SampleBundle> releases;
    json::Array widgets;

    bool present = false;
    size_t approved = 0;  // With manual approval, the release to be at.
    bool pinned = false;  // To that one, since a first install needs no approval.
    int config = 0;
    std::optional<size_t> previous;  // A release whose revision is sure to be retained.
    std::optional<size_t> rollback;

    const SampleBundle& WantedRelease() const {
      return releases[rollback.value_or(manual ? approved : releases.size() - 1)];
    }
    const std::string& Wanted() const { return WantedRelease().version; }
    bool IsSettled(const json::Value& extension) const;
  };

  // Each returns what it did, or "" for nothing.
  std::string_view ChangeOne(Member& member, Dice& dice);
  std::string_view Advance(Member& member, bool settled);

  void AddWidget(Member& member);
  void Install(Member& member);
  void Request(const Member& member);
  bool Publish();
  static std::string Mismatch(const Member& member, const json::Value& live);

  const std::string prefix_;
  std::vector<Member> members_;
  bool unpublished_ = true;
  Tally changes_;
};

}  // namespace chandler::test
