#pragma once

#include <functional>
#include <set>
#include <string>

#include "cli/cluster.h"

namespace chandler::cli::migration {

// Reads and writes objects that OLM v0 may be changing too. A write holds only for the state that it was
// worked out from, and an object that has gone needs none.
class Writer {
 public:
  // Gives a merge patch, or null if there is nothing to change.
  using Patcher = std::function<json::Value(const json::Value& live)>;
  using Test = std::function<bool(const json::Value& live)>;

  // How often a write is tried afresh after somebody else changed the object first.
  static constexpr int kMaxAttempts = 10;

  // With `obstacles` it rehearses: every write is a dry run, and refusals are collected there.
  Writer(kube::Client& client, std::set<std::string>* obstacles) : client_(client), obstacles_(obstacles) {}

  bool rehearses() const { return obstacles_ != nullptr; }

  // Null if there is no such object.
  absl::StatusOr<json::Value> Read(kube::Call call);
  // Empty if there is no such kind.
  absl::StatusOr<std::vector<json::Value>> List(const kube::Query& query, bool metadata_only = false);

  absl::Status Write(kube::Call call);
  absl::Status Amend(const kube::Call& read, const Patcher& patch_for, const std::string& subresource = "");
  // Aborted if the object is no longer `live`. `policy` is a propagationPolicy.
  absl::Status Delete(const kube::Ref& ref, const json::Value& live, std::string_view policy);
  // `is_due` gets the metadata alone.
  absl::Status DeleteIf(const kube::Ref& ref, const Test& is_due);
  absl::Status DeleteAll(const kube::Query& query, const Test& is_due);

 private:
  // Reads an object, and acts on it if it exists, until nobody else comes between.
  absl::Status With(const kube::Call& read, const std::function<absl::Status(const json::Value&)>& act);

  kube::Client& client_;
  std::set<std::string>* const obstacles_;
};

}  // namespace chandler::cli::migration
