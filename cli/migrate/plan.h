#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/migrate/survey.h"

// Joins a survey with what the catalogs offer, and with the objects that the extensions will hold.
namespace chandler::migrate {

// What the resolver says of an install.
struct Offer {
  std::string catalog;
  std::string version;
  std::string channel;               // Empty if it follows none.
  std::string upgrade;               // The version that follows in that channel, if any.
  std::vector<json::Value> objects;  // The installed bundle, rendered with the install's configuration.
  std::vector<std::string> needs;    // As in Move.
  std::vector<std::string> refusals;
};

// The objects that a plan depends on: the rendered ones, and those that OLM v0 gives well-known names.
std::vector<kube::Ref> ObjectsToRead(const Install& install, const Offer& offer);

// Those objects. Of all but CRDs and OperatorConditions, the metadata is enough.
struct Live {
  std::map<kube::Ref, json::Value> objects;  // Without those that do not exist.
  std::set<kube::Gvk> unserved;
};

struct Plan {
  std::vector<Move> moves;  // Dependencies first. Not to be carried out if there is any refusal.
  Findings findings;
};

// `offers` has one for each of the survey's installs.
Plan MakePlan(const Snapshot& cluster, Survey survey, const std::vector<Offer>& offers, const Live& live);

}  // namespace chandler::migrate
