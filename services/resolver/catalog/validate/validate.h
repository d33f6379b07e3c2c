#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "services/resolver/catalog/snapshot.h"

// Finds the faults of a catalog. Results are in order of file and line.
namespace chandler::validate {

enum class Effect {
  kBreaksCatalog,  // It does not load.
  kBreaksPackage,  // Decisions about the package fail, and its rules go unchecked.
  kBreaksRule,     // An authoring rule. The catalog serves all the same.
};

struct Finding {
  Effect effect = Effect::kBreaksRule;
  std::string package;  // May be empty.
  catalog::Fault fault;
};

// What the index shows: one fault of each broken package, and the rules about packages, channels, upgrade
// graphs, versions and deprecations.
std::vector<Finding> CheckIndex(const catalog::Snapshot& snapshot);

// Every fault of a folder or file: those above, and what the index forgets, such as files that do not decode,
// repeated documents and related images.
std::vector<Finding> CheckFiles(const std::filesystem::path& root);

}  // namespace chandler::validate
