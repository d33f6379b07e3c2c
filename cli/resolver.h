#pragma once

#include <optional>

#include "cli/remote.h"
#include "cli/sources.h"
#include "services/resolver/api/answers.h"

namespace chandler::cli {

namespace v1 = resolver::v1;

inline const Option kSelector = {.name = "--selector",
                                 .value = "LABELS",
                                 .help = "Use only the catalogs with these labels",
                                 .letter = 'l'};

inline const Option kCertProvider = {.name = "--cert-provider",
                                     .value = "NAME",
                                     .help = "Who issues the certificates of webhooks",
                                     .choices = {"cert-manager", "openshift-service-ca"}};

// A command's own options, and then those that say where the answers come from.
std::vector<Option> WithResolverOptions(std::vector<Option> options);

// Answers ResolverService's calls: from --catalog by the functions that the server runs, or else through a
// Remote. Without --server, a call that needs no catalog stays in this process.
class Resolver {
 public:
  enum class Catalogs { kRequired, kUnused };

  // Fails if the options name more than one place for the catalogs.
  static absl::Status CheckOptions(const Invocation& invocation);
  static absl::StatusOr<Resolver> Open(const Invocation& invocation, Catalogs catalogs = Catalogs::kRequired);

  // `answer` is the function behind the RPC of that name, as in services/resolver/api/answers.h.
  template <typename Response, typename Request, typename Answer>
  absl::StatusOr<Response> Ask(std::string_view rpc, Answer answer, const Request& request) const {
    Response response;
    RETURN_IF_ERROR(remote_ ? remote_->Call(fmt::format("/chandler.resolver.v1.ResolverService/{}", rpc),
                                            request, response)
                            : answer(*catalogs_, request, response));
    return response;
  }

  // The same for a list, with all its pages joined.
  template <typename Response, typename Request, typename Answer>
  absl::StatusOr<Response> AskAll(std::string_view rpc, Answer answer, Request request) const {
    constexpr int kLargestPage = 1000;
    request.set_page_size(kLargestPage);
    Response all;
    do {
      ASSIGN_OR_RETURN(const Response page, Ask<Response>(rpc, answer, request));
      if constexpr (requires { all.unreachable(); }) all.clear_unreachable();  // Every page repeats them.
      all.MergeFrom(page);
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return all;
  }

 private:
  std::optional<Remote> remote_;  // Exactly one of these is set.
  std::optional<select::CatalogList> catalogs_;
};

// A request that has the namespace and the provider of --cert-provider, and no bundle yet.
v1::RenderRequest RenderRequestFor(const Invocation& invocation, std::string install_namespace);

// Says which catalogs a list lacks.
void WarnOfUnreachable(const google::protobuf::RepeatedPtrField<std::string>& catalogs, const Stream& stream);

}  // namespace chandler::cli
