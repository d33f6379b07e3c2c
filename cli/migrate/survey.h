#pragma once

#include <string>
#include <vector>

#include "cli/migrate/move.h"

// Finds the operators to move, and judges them by what OLM v0's own objects say.
namespace chandler::migrate {

// The whole cluster's. Every object has its apiVersion and kind.
struct Snapshot {
  std::vector<json::Value> subscriptions;
  std::vector<json::Value> csvs;  // Without copies.
  std::vector<json::Value> groups;
  std::vector<json::Value> install_plans;
  std::vector<json::Value> extensions;
  std::vector<json::Value>
      labelled;  // With olm_v0::kOwnerLabel: Deployments, and the metadata of kGeneratedKinds.
};

struct Request {
  std::vector<std::string> names;  // Of Subscriptions or CSVs in `ns`. None means all.
  std::string ns;                  // Empty for every namespace.
  std::string extension_name;      // For a single operator; empty for its package's.
};

// Each line starts with the package or the name that it is about.
struct Findings {
  std::vector<std::string> refusals;
  std::vector<std::string> notes;
};

// An operator under OLM v0, and the settings that will stand for its own.
struct Install {
  json::Value csv;
  json::Value subscription;  // Null if there is none.
  std::string package;
  std::string extension_name;
  std::string watched;  // Empty for all namespaces.
  std::string account;
  bool is_manual = false;
  json::Value config;  // For spec.config.inline; null if there is nothing to say.
};

struct Survey {
  std::vector<Install> installs;
  std::vector<Move> resumed;   // Begun by an earlier run.
  std::vector<Move> finished;  // Asked for by name, and moved already.
  Findings findings;
};

Survey TakeSurvey(const Snapshot& cluster, const Request& request);

}  // namespace chandler::migrate
