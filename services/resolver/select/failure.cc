#include "services/resolver/select/failure.h"

#include <algorithm>
#include <span>

#include <fmt/ranges.h>

#include "services/resolver/select/catalogs.h"

namespace chandler::select {
namespace {

constexpr size_t kMaxOptionsShown = 10;

// As Go prints a list.
std::string Bracketed(std::span<const std::string> names) {
  return fmt::format("[{}]", Escaped(fmt::format("{}", fmt::join(names, " "))));
}

std::string Listed(std::span<const std::string> options) {
  const size_t shown = std::min(options.size(), kMaxOptionsShown);
  std::string text = Escaped(fmt::format("{}", fmt::join(options.first(shown), ", ")));
  if (shown < options.size()) text += fmt::format(" and {} more", options.size() - shown);
  return text.empty() ? "none" : text;
}

std::string SearchSentence(const Request& request, std::string_view outcome) {
  std::string text;
  if (request.installed) {
    text = fmt::format("error upgrading from currently installed version {}: ",
                       Quote(request.installed->version));
  }
  text += fmt::format("{} for package {}", outcome, Quote(request.package));
  if (!request.range.empty()) text += " matching version " + Quote(request.range);
  if (!request.channels.empty()) text += " in channels " + Bracketed(request.channels);
  return text;
}

std::string UnreadableSentence(const Request& request, const Failure& failure) {
  const Cause& cause = failure.causes.front();
  return fmt::format("error walking catalogs: error getting package {} from catalog {}: {}",
                     Quote(request.package), Quote(failure.subject),
                     cause.kind == Cause::Kind::kPackageBroken
                         ? fmt::format("error loading package {}: {}", Quote(request.package), cause.subject)
                         : fmt::format("catalog {} is not being served", Quote(failure.subject)));
}

std::string FirstSentence(const Request& request, const Failure& failure) {
  using enum Failure::Reason;
  switch (failure.reason) {
    case kInvalidSelector:
      return "desired catalog selector is invalid: " + failure.detail;
    case kInvalidRange:
      return fmt::format("desired version range {} is invalid: {}", Quote(request.range), failure.detail);
    case kInvalidInstalledVersion:
      return "error walking catalogs: error finding upgrade edges: the installed version " + failure.detail;
    case kCatalogUnreadable:
      return UnreadableSentence(request, failure);
    case kNoMatch:
      return SearchSentence(request, "no bundles found");
    case kAmbiguous:
      return SearchSentence(request, "found bundles") + " in multiple catalogs with the same priority " +
             Bracketed(failure.causes.front().options);
    case kInvalidBundleVersion:
      return fmt::format("error getting resolved bundle version for bundle {}: {}", Quote(failure.subject),
                         failure.detail);
  }
  return {};
}

std::string WordCause(const Request& request, const Cause& cause) {
  const std::string options = Listed(cause.options);
  const std::string_view in_channels = request.channels.empty() ? "" : " in those channels";
  using enum Cause::Kind;
  switch (cause.kind) {
    case kNoCatalogs:
      return "No catalog is available; add one that has the package.";
    case kNoCatalogSelected:
      return fmt::format("The selector matches no catalog; change it to match one of: {}.", options);
    case kCatalogNotLoaded:
      return fmt::format(
          "It has no content yet{} and could change the answer; wait for it, repair it, or leave it "
          "out with a selector.",
          cause.subject.empty() ? "" : " (" + cause.subject + ")");
    case kPackageBroken:
      return "Correct that file, or leave the catalog out with a selector.";
    case kPackageElsewhere:
      return fmt::format("The package is only in catalogs that the selector leaves out: {}.", options);
    case kUnknownPackage:
      if (cause.options.empty())
        return "No selected catalog has this package; check its name, or add its catalog.";
      return fmt::format("No selected catalog has this package; did you mean {}{}?",
                         cause.options.size() > 1 ? "one of " : "", options);
    case kNoBundles:
      return "The catalog lists the package without any bundle; use another catalog.";
    case kUnknownChannel:
      return fmt::format("The package has no channel {}; its channels are: {}.", Quote(cause.subject),
                         options);
    case kEmptyChannels:
      return fmt::format("Those channels hold no bundle; channels that do: {}.", options);
    case kPrereleaseLeftOut:
      return fmt::format(
          "Version {} counts as a pre-release, which this range leaves out; the range {} admits it.",
          cause.subject, Quote(cause.options.front()));
    case kOtherChannels:
      return fmt::format("The range matches only in other channels; request one of: {}.", options);
    case kNoVersionInRange:
      return fmt::format("Versions on offer{}: {}; change the range to admit one.", in_channels, options);
    case kNoUpgradeEdge:
      return fmt::format(
          "No upgrade edge{} leads from the installed bundle to {}; {}set the upgrade policy to "
          "SelfCertified if you have checked that the change is safe.",
          in_channels, Escaped(cause.subject),
          cause.options.empty() ? "" : fmt::format("admit a next step ({}) first, or ", options));
    case kTiedCatalogs:
      return fmt::format("Raise the priority of one of them, or choose one with a selector such as {}={}.",
                         kCatalogNameLabel, Escaped(cause.options.front()));
  }
  return {};
}

}  // namespace

std::string Explain(const Request& request, const Failure& failure) {
  std::string text = FirstSentence(request, failure);
  if (!failure.causes.empty()) text += '.';
  for (const Cause& cause : failure.causes) text += ' ' + WordCause(request, cause);
  return text;
}

}  // namespace chandler::select
