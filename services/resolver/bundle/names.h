#pragma once

#include <string>
#include <string_view>

#include "libs/common/json/json.h"

// The names of generated objects. They must equal OLM v1's, so that its installs can be taken over.
namespace chandler::bundle {

// The account of an entry in a CSV's permissions or clusterPermissions.
std::string_view AccountName(const json::Value& permission);

// The entry's rules without the lists that say nothing, and with their keys in the order that is hashed.
json::Value PolicyRules(const json::Value& permission);

// For the entry's role, and for its binding.
std::string RoleName(std::string_view csv_name, const json::Value& permission);

// For a Deployment that serves webhooks.
struct ServingNames {
  explicit ServingNames(std::string_view deployment);

  std::string service;
  std::string certificate;  // Also its Secret's.
  std::string issuer;
};

}  // namespace chandler::bundle
