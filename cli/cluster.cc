#include "cli/cluster.h"

#include <istream>
#include <ostream>

#include <absl/strings/ascii.h>

#include "cli/terminal.h"
#include "libs/common/kube/list_watch.h"

namespace chandler::cli {
namespace {

Option KubectlFlag(std::string_view name, std::string_view value, std::string_view help,
                   bool repeats = false) {
  return {.name = name,
          .value = value,
          .help = help,
          .repeats = repeats,
          .takes_path = value == "FILE",
          .for_cluster = true};
}

const Option kKubeconfig =
    KubectlFlag("--kubeconfig", "FILE", "Default: $KUBECONFIG, then the pod's account, then ~/.kube/config");
const Option kContext = KubectlFlag("--context", "NAME", "The kubeconfig's context, if not the current one");
const Option kClusterEntry =
    KubectlFlag("--cluster", "NAME", "The kubeconfig's cluster, if not the context's");
const Option kUserEntry = KubectlFlag("--user", "NAME", "The kubeconfig's user, if not the context's");
const Option kApiServer = KubectlFlag("--api-server", "URL", "The API server; kubectl calls this --server");
const Option kAuthority = KubectlFlag("--certificate-authority", "FILE", "The API server's CA");
const Option kTlsServerName =
    KubectlFlag("--tls-server-name", "NAME", "The name in the API server's certificate");
const Option kSkipVerify = KubectlFlag("--insecure-skip-tls-verify", "", "Trust any certificate");
const Option kToken = KubectlFlag("--token", "TOKEN", "A bearer token");
const Option kClientCertificate = KubectlFlag("--client-certificate", "FILE", "A client certificate");
const Option kClientKey = KubectlFlag("--client-key", "FILE", "Its key");
const Option kAs = KubectlFlag("--as", "USER", "Act as this user");
const Option kAsGroup = KubectlFlag("--as-group", "GROUP", "Act as a member of this group", /*repeats=*/true);
const Option kAsUid = KubectlFlag("--as-uid", "UID", "Act with this uid");
const Option kRequestTimeout =
    KubectlFlag("--request-timeout", "DURATION", "For one request; 0 for no limit");

}  // namespace

std::vector<Option> WithClusterOptions(std::vector<Option> options) {
  for (const Option& flag :
       {kKubeconfig, kContext, kClusterEntry, kUserEntry, kApiServer, kAuthority, kTlsServerName, kSkipVerify,
        kToken, kClientCertificate, kClientKey, kAs, kAsGroup, kAsUid, kRequestTimeout}) {
    if (std::ranges::count(options, flag.name, &Option::name) == 0) options.push_back(flag);
  }
  return options;
}

bool PicksCluster(const Invocation& invocation) {
  return invocation.Has(kContext) || invocation.Has(kClusterEntry) || invocation.Has(kApiServer);
}

absl::StatusOr<std::unique_ptr<kube::Client>> ConnectToCluster(const Invocation& invocation) {
  // A script must not fall back on another cluster, or on the caller's own rights.
  RETURN_IF_ERROR(invocation.RefuseEmpty(WithClusterOptions({})));
  if (invocation.Has(kAuthority) && invocation.Has(kSkipVerify))
    return absl::InvalidArgumentError(
        fmt::format("give {} or {}, not both", kAuthority.name, kSkipVerify.name));
  const std::span<const std::string> groups = invocation.All(kAsGroup);
  absl::StatusOr<kube::Config> config =
      kube::LoadConfig(invocation.Get(kKubeconfig), {.context = invocation.Get(kContext),
                                                     .cluster = invocation.Get(kClusterEntry),
                                                     .user = invocation.Get(kUserEntry),
                                                     .server = invocation.Get(kApiServer),
                                                     .tls_server_name = invocation.Get(kTlsServerName),
                                                     .certificate_authority = invocation.Get(kAuthority),
                                                     .skip_verification = invocation.Has(kSkipVerify),
                                                     .token = invocation.Get(kToken),
                                                     .client_certificate = invocation.Get(kClientCertificate),
                                                     .client_key = invocation.Get(kClientKey),
                                                     .as = invocation.Get(kAs),
                                                     .as_uid = invocation.Get(kAsUid),
                                                     .as_groups = {groups.begin(), groups.end()}});
  RETURN_IF_ERROR(BadInput(config.status()));
  if (invocation.Has(kRequestTimeout)) {
    ASSIGN_OR_RETURN(config->request_timeout, DurationOf(invocation, kRequestTimeout));
  }
  return std::make_unique<kube::Client>(*std::move(config));
}

absl::StatusOr<std::vector<json::Value>> ReadAll(kube::Client& client, const kube::Query& query,
                                                 bool metadata_only) {
  std::vector<json::Value> objects;
  const auto listed = kube::ListAll(client, query, metadata_only, [&](std::string_view text) -> absl::Status {
    ASSIGN_OR_RETURN(objects.emplace_back(), json::Parse(text));
    return absl::OkStatus();
  });
  if (listed.ok()) return objects;
  return absl::Status(
      absl::IsNotFound(listed.status()) ? absl::StatusCode::kUnavailable : listed.status().code(),
      fmt::format("cannot read {}s: {}", query.gvk.kind, listed.status()));
}

absl::StatusOr<absl::Duration> DurationOf(const Invocation& invocation, const Option& option) {
  const std::string text = invocation.Get(option);
  absl::Duration duration;
  if (!absl::ParseDuration(ParseInteger<uint32_t>(text) ? text + "s" : text, &duration) ||
      duration < absl::ZeroDuration()) {
    return absl::InvalidArgumentError(
        fmt::format("{} is {}; use a duration such as 90s or 5m", option.name, Quote(text)));
  }
  return duration == absl::ZeroDuration() ? absl::InfiniteDuration()
                                          : std::max(duration, absl::Milliseconds(1));
}

absl::Status Confirm(const Invocation& invocation, std::string_view question) {
  if (invocation.Has(kYes)) return absl::OkStatus();
  const Session& session = invocation.session;
  if (session.keyboard == nullptr)
    return absl::InvalidArgumentError("there is no terminal to ask on; give --yes to go ahead");
  session.out.text.flush();
  session.err.text << Paint(session.err, Ink::kBold, question) << " [y/N] " << std::flush;
  std::string line;
  std::getline(*session.keyboard, line);
  const std::string answer = absl::AsciiStrToLower(ToAbsl(Trim(line)));
  if (answer == "y" || answer == "yes") return absl::OkStatus();
  return absl::FailedPreconditionError("not confirmed");
}

}  // namespace chandler::cli
