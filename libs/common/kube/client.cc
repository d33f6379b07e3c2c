#include "libs/common/kube/client.h"

#include "libs/common/kube/connection.h"

namespace chandler::kube {
namespace {

absl::StatusOr<std::string> PathOf(const Call& call, const Resource& resource) {
  std::vector<std::string_view> segments;
  const bool across_namespaces = call.to_collection && !call.IsWrite() && call.ref.ns.empty();
  if (resource.namespaced && !across_namespaces) segments = {"namespaces", call.ref.ns};
  segments.emplace_back(resource.plural);
  if (!call.to_collection) segments.emplace_back(call.ref.name);
  if (!call.subresource.empty()) segments.emplace_back(call.subresource);

  std::string path = resource.Root();
  for (const std::string_view segment : segments) {
    // An empty name would turn the deletion of one object into that of all.
    if (!IsPathSegment(segment)) {
      return absl::InvalidArgumentError(
          fmt::format("{} is not a valid name or namespace for a {}", Quote(segment), call.ref.gvk.kind));
    }
    path += '/' + http::Escape(segment);
  }
  char separator = '?';
  for (const auto& [name, value] : call.query) {
    path += fmt::format("{}{}={}", std::exchange(separator, '&'), name, http::Escape(value));
  }
  return path;
}

std::string AcceptOf(const Call& call) {
  if (call.version_only) return "application/json;as=Table;g=meta.k8s.io;v=v1";
  if (!call.metadata_only) return "application/json";
  const bool is_list = call.to_collection && !call.IsWrite() && !call.query.contains("watch");
  return fmt::format("application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1,application/json",
                     is_list ? "List" : "");
}

}  // namespace

Client::Client(Config config, std::function<bool()> may_write)
    : may_write_(std::move(may_write)),
      connection_(std::make_unique<Connection>(std::move(config))),
      discovery_(*connection_) {}

Client::~Client() = default;

absl::StatusOr<http::Request> Client::ToRequest(Call& call) {
  ASSIGN_OR_RETURN(const Resource resource, discovery_.Find(call.ref.gvk, call.stop));
  if (call.version_only) call.query["includeObject"] = "None";
  http::Request request = {.method = call.method,
                           .headers = {{"Accept", AcceptOf(call)}},
                           .body = std::move(call.body),
                           .timeout = call.timeout,
                           .stop = call.stop,
                           .on_data = std::move(call.on_data)};
  ASSIGN_OR_RETURN(request.url, PathOf(call, resource));
  if (!call.content_type.empty()) request.headers["Content-Type"] = call.content_type;
  request.more_headers = ImpersonationHeaders(call.impersonate);
  return request;
}

std::vector<absl::StatusOr<std::string>> Client::SendAll(std::vector<Call> calls) {
  std::vector<absl::StatusOr<std::string>> results(calls.size());
  std::vector<http::Request> requests;
  std::vector<size_t> places;
  for (size_t i = 0; i < calls.size(); ++i) {
    absl::StatusOr<http::Request> request = ToRequest(calls[i]);
    if (request.ok()) {
      requests.push_back(*std::move(request));
      places.push_back(i);
    } else {
      results[i] = request.status();
    }
  }
  std::vector<absl::StatusOr<std::string>> replies = connection_->SendAll(std::move(requests), may_write_);
  for (size_t i = 0; i < replies.size(); ++i) {
    if (absl::IsUnimplemented(replies[i].status())) discovery_.Forget(calls[places[i]].ref.gvk);
    results[places[i]] = std::move(replies[i]);
  }
  return results;
}

absl::StatusOr<std::string> Client::Send(Call call) {
  std::vector<Call> calls;
  calls.push_back(std::move(call));
  return std::move(SendAll(std::move(calls)).front());
}

absl::StatusOr<Object> Client::Read(Call call, const Projection& projection) {
  ASSIGN_OR_RETURN(const std::string body, Send(std::move(call)));
  return ReadObject(body, projection);
}

absl::StatusOr<json::Value> Client::ReadJson(Call call) {
  ASSIGN_OR_RETURN(const std::string body, Send(std::move(call)));
  return json::Parse(body);
}

absl::StatusOr<http::Request> Client::Prepare(Call call) {
  ASSIGN_OR_RETURN(http::Request request, ToRequest(call));
  return connection_->Prepare(std::move(request));
}

absl::StatusOr<std::string> Client::ServerVersion() {
  ASSIGN_OR_RETURN(const std::string body, connection_->Get("/version"));
  ASSIGN_OR_RETURN(const json::Value version, json::Parse(body));
  return std::string(json::Text(version, "gitVersion"));
}

}  // namespace chandler::kube
