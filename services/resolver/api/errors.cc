#include "services/resolver/api/errors.h"

#include <absl/strings/cord.h>

#include "services/resolver/api/answers.h"

namespace chandler::api {
namespace {

using Reason = select::Failure::Reason;
using Kind = select::Cause::Kind;

constexpr char kFailureType[] = "type.googleapis.com/chandler.resolver.v1.Failure";
constexpr int kMaxOptions = 20;

// The contract lists reasons and kinds in the library's order, after UNSPECIFIED.
template <typename Proto, typename Enum>
constexpr Proto Numbered(Enum value) {
  return static_cast<Proto>(static_cast<int>(value) + 1);
}
static_assert(Numbered<v1::FailureReason>(Reason::kInvalidBundleVersion) ==
              v1::FAILURE_REASON_INVALID_BUNDLE_VERSION);
static_assert(Numbered<v1::CauseKind>(Kind::kTiedCatalogs) == v1::CAUSE_KIND_TIED_CATALOGS);

absl::StatusCode CodeOf(const select::Failure& failure) {
  switch (failure.reason) {
    case Reason::kInvalidSelector:
    case Reason::kInvalidRange:
    case Reason::kInvalidInstalledVersion:
      return absl::StatusCode::kInvalidArgument;
    case Reason::kNoMatch:
      return absl::StatusCode::kNotFound;
    case Reason::kCatalogUnreadable:
      if (failure.causes.front().kind == Kind::kCatalogNotLoaded) return absl::StatusCode::kUnavailable;
      break;
    case Reason::kAmbiguous:
    case Reason::kInvalidBundleVersion:
      break;
  }
  return absl::StatusCode::kFailedPrecondition;
}

}  // namespace

absl::Status ToStatus(const select::Request& request, const select::Failure& failure) {
  v1::Failure proto;
  proto.set_reason(Numbered<v1::FailureReason>(failure.reason));
  proto.set_subject(failure.subject);
  proto.set_falls_back(failure.falls_back);
  for (const select::Cause& cause : failure.causes) {
    v1::Cause& added = *proto.add_causes();
    added.set_kind(Numbered<v1::CauseKind>(cause.kind));
    added.set_subject(cause.subject);
    added.set_option_count(static_cast<int32_t>(cause.options.size()));
    for (int i = 0; i < std::min(added.option_count(), kMaxOptions); ++i) added.add_options(cause.options[i]);
  }
  absl::Status status(CodeOf(failure), select::Explain(request, failure));
  status.SetPayload(kFailureType, absl::Cord(ToAbsl(proto.SerializeAsString())));
  return status;
}

std::optional<v1::Failure> FailureOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kFailureType);
  v1::Failure failure;
  if (!payload || !failure.ParseFromString(std::string(*payload))) return std::nullopt;
  return failure;
}

absl::Status CheckLength(std::string_view field, std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("{} is longer than {} bytes", field, max_bytes));
}

absl::StatusOr<selector::Selector> ParseSelector(std::string_view text) {
  RETURN_IF_ERROR(CheckLength("catalog_selector", text, kMaxSelectorBytes));
  absl::StatusOr<selector::Selector> parsed = selector::Selector::Parse(text);
  if (parsed.ok()) return parsed;
  return ToStatus({}, {.reason = Reason::kInvalidSelector, .detail = std::string(Message(parsed.status()))});
}

}  // namespace chandler::api
