#pragma once

#include "cli/resolver.h"

// What the commands about one package share.
namespace chandler::cli {

inline const Option kPackage = {.name = "PACKAGE", .help = "The package's name", .required = true};
inline const Option kRange = {
    .name = "--version", .value = "RANGE", .help = "Only these versions, such as '^1.2' or '>=1, <3'"};
inline const Option kChannel = {
    .name = "--channel", .value = "NAME", .help = "Only these channels", .repeats = true};
inline const Option kInstalled = {
    .name = "--installed", .value = "BUNDLE@VERSION", .help = "Upgrade from this bundle"};
inline const Option kPolicy = {.name = "--policy",
                               .value = "POLICY",
                               .help = "The upgrade policy",
                               .choices = {"CatalogProvided", "SelfCertified"}};

// From "BUNDLE@VERSION".
absl::StatusOr<v1::InstalledBundle> ParseInstalled(const std::string& text);

absl::StatusOr<v1::ResolveRequest> ResolveRequestOf(const Invocation& invocation);
v1::ListBundlesRequest ListBundlesRequestOf(const Invocation& invocation);

// With its release, as --installed takes it.
std::string FullVersion(const v1::Bundle& bundle);

}  // namespace chandler::cli
